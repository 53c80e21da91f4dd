#include "runtimes/recognition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/units.hpp"
#include "config/files/elf_file.hpp"
#include "runtimes/list.hpp"

namespace heapsoak::runtimes {
namespace {

constexpr std::int64_t least_code_of_runtime = 256 * kib;
constexpr std::size_t most_remembered_files = 4096;

const KnownRuntime* runtime_of_area(pid_t process, const MemoryArea& area) {
  if (area.permissions != "r-xp" || area.size() < least_code_of_runtime || !area.name.starts_with('/'))
    return nullptr;
  static std::map<std::pair<dev_t, ino_t>, const KnownRuntime*> known;
  if (const auto found = known.find({area.device, area.inode}); found != known.end()) return found->second;
  // A file that an upgrade has replaced is a runtime of the same kind, unless it is the program itself.
  constexpr std::string_view replaced = " (deleted)";
  const std::string_view name =
      area.name.substr(0, area.name.size() - (area.name.ends_with(replaced) ? replaced.size() : 0));
  const fs::path program = fmt::format("/proc/{}/exe", process);
  std::error_code gone;
  const bool is_program = fs::read_symlink(program, gone) == area.name;
  const fs::path file = is_program ? program : fs::path(fmt::format("/proc/{}/root{}", process, name));
  if (!fs::is_regular_file(file, gone)) return nullptr;
  if (known.size() == most_remembered_files) known.clear();
  const KnownRuntime* runtime = runtime_of_file(file);
  // A library that is written in Go says nothing of its host.
  if (runtime != nullptr && runtime->symbol.empty() && !is_program) runtime = nullptr;
  return known[{area.device, area.inode}] = runtime;
}

}  // namespace

const KnownRuntime* find_runtime(std::string_view name) {
  const auto* found = std::ranges::find(known_runtimes, name, &KnownRuntime::name);
  return found != known_runtimes.end() ? *found : nullptr;
}

const KnownRuntime* runtime_of_file(const fs::path& file) {
  const ElfFile code(file);
  for (const KnownRuntime* each : known_runtimes) {
    if (each->symbol.empty() ? code.section(each->section).has_value()
                             : code.strings.find(std::string(each->symbol) + '\0') != std::string::npos)
      return each;
  }
  return nullptr;
}

RuntimeCode find_runtime_code(pid_t process, std::span<const MemoryArea> areas) {
  for (const MemoryArea& area : areas) {
    const KnownRuntime* runtime = runtime_of_area(process, area);
    if (runtime == nullptr) continue;
    // V8 maps a part of its file a second time, beside the code that it compiles.
    return {runtime, std::ranges::max(areas, {}, [&](const MemoryArea& each) {
              return each.name == area.name && each.permissions == area.permissions ? each.size() : 0;
            })};
  }
  return {};
}

}  // namespace heapsoak::runtimes
