#include "watcher/class_names.hpp"

#include <cxxabi.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "base/text.hpp"
#include "sites/code_names.hpp"

namespace heapsoak {
namespace {

constexpr std::size_t longest_class_name = 1024;

// As the process sees it, which may be in a container. The program itself is there even once it is replaced.
fs::path file_of_area(pid_t pid, const MemoryArea& area) {
  for (const std::string& path :
       {fmt::format("/proc/{}/root{}", pid, area.name), fmt::format("/proc/{}/exe", pid)}) {
    if (struct stat file{};
        ::stat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode) && file.st_ino == area.inode)
      return path;
  }
  return {};
}

// A page of code or constants that is not resident is read from its file, and so stays out.
std::string constant_bytes(std::uintptr_t address, std::size_t count, pid_t pid, MemoryView& memory,
                           std::span<const MemoryArea> areas) {
  const MemoryArea* area = area_at(areas, address);
  if (area == nullptr || area->kind != AreaKind::file || !area->permissions.starts_with("r-")) return "";
  std::string bytes(std::min(count, area->range.end - address), '\0');
  const std::size_t resident = memory.read_some(address, bytes.data(), bytes.size());
  if (resident == bytes.size()) return bytes;
  const Descriptor file(::open(file_of_area(pid, *area).c_str(), O_RDONLY | O_CLOEXEC));
  const ssize_t rest = ::pread(file.get(), bytes.data() + resident, bytes.size() - resident,
                               static_cast<off_t>(area->offset + address + resident - area->range.begin));
  return bytes.substr(0, resident + std::max<ssize_t>(rest, 0));
}

std::string class_by_symbol(std::uintptr_t vtable, pid_t pid, std::span<const MemoryArea> areas) {
  constexpr std::string_view start = "vtable for ";
  const MemoryArea& area = *area_at(areas, vtable);
  const fs::path file = file_of_area(pid, area);
  if (file.empty()) return "";
  CodeNames names(file, file, "");
  const std::uintptr_t base = std::ranges::find(areas, area.inode, &MemoryArea::inode)->range.begin;
  for (const std::uintptr_t address : {vtable - base, vtable}) {
    if (const std::string symbol = names.variable_at(address); symbol.starts_with(start))
      return symbol.substr(start.size());
  }
  return "";
}

// std::make_shared puts the object in one block with its counts.
std::string without_wrapper(const std::string& name) {
  constexpr std::string_view start = "std::_Sp_counted_ptr_inplace<";
  const std::size_t end = name.rfind(", std::allocator<");
  return name.starts_with(start) && end != std::string::npos ? name.substr(start.size(), end - start.size())
                                                             : name;
}

}  // namespace

std::string class_at(std::uintptr_t vtable, pid_t pid, MemoryView& memory, std::span<const MemoryArea> areas,
                     bool may_read_symbols) {
  const auto word_at = [&](std::uintptr_t address) -> std::optional<std::uintptr_t> {
    std::uintptr_t word = 0;
    const std::string bytes = constant_bytes(address, sizeof word, pid, memory, areas);
    std::memcpy(&word, bytes.data(), bytes.size());
    return bytes.size() == sizeof word ? std::optional(word) : std::nullopt;
  };
  // Before a vtable stand the offset to the whole object and its type, whose second word is its name.
  const std::optional<std::uintptr_t> type = word_at(vtable - sizeof vtable);
  if (!type || word_at(vtable - 2 * sizeof vtable) != 0U || !word_at(vtable)) return "";
  if (*type == 0) return may_read_symbols ? class_by_symbol(vtable, pid, areas) : "";
  const std::string text =
      constant_bytes(word_at(*type + sizeof vtable).value_or(0), longest_class_name, pid, memory, areas);
  const char* mangled = text.c_str() + (text.starts_with('*') ? 1 : 0);
  if (std::strspn(mangled, "123456789NSZ") == 0) return "";
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), std::free);
  return name ? printable(without_wrapper(name.get())) : "";
}

}  // namespace heapsoak
