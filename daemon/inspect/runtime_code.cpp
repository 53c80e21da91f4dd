#include "inspect/runtime_code.hpp"

#include <fmt/format.h>

#include <map>

#include "config/files/elf_file.hpp"

namespace heapsoak {
namespace {

// Each exports this for its embedders or its extensions, stripped or not.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> runtimes_by_symbol{
    {{"Py_InitializeEx", "python"},
     {"node_module_register", "node"},
     {"perl_construct", "perl"},
     {"ruby_init_loadpath", "ruby"},
     {"php_module_startup", "php"},
     {"JVM_NativePath", "jvm"}}};

constexpr std::int64_t least_code_of_runtime = 512 * kib;
constexpr std::size_t most_remembered_files = 4096;

}  // namespace

std::string_view runtime_of_file(const fs::path& file) {
  const ElfFile code(file);
  for (const auto& [symbol, runtime] : runtimes_by_symbol) {
    if (code.strings.find(std::string(symbol) + '\0') != std::string::npos) return runtime;
  }
  return {};
}

std::string_view runtime_of_area(pid_t process, const MemoryArea& area) {
  if (area.permissions != "r-xp" || area.size() < least_code_of_runtime || !area.name.starts_with('/'))
    return {};
  static std::map<std::pair<dev_t, ino_t>, std::string_view> known;
  if (const auto found = known.find({area.device, area.inode}); found != known.end()) return found->second;
  // A file that an upgrade has replaced is a runtime of the same kind, unless it is the program itself.
  constexpr std::string_view replaced = " (deleted)";
  const std::string_view name =
      area.name.substr(0, area.name.size() - (area.name.ends_with(replaced) ? replaced.size() : 0));
  const fs::path program = fmt::format("/proc/{}/exe", process);
  std::error_code gone;
  const fs::path file = fs::read_symlink(program, gone) == area.name
                            ? program
                            : fs::path(fmt::format("/proc/{}/root{}", process, name));
  if (!fs::is_regular_file(file, gone)) return {};
  if (known.size() == most_remembered_files) known.clear();
  return known[{area.device, area.inode}] = runtime_of_file(file);
}

}  // namespace heapsoak
