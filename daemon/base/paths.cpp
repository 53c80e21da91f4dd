#include "base/paths.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cctype>

namespace heapsoak {
namespace {

// A name that had to be changed gets a hash of the original.
std::string safe_name(std::string_view name) {
  std::string safe(name.substr(0, 64));
  for (char& letter : safe) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0 && letter != '-') letter = '_';
  }
  return safe == name ? safe
                      : fmt::format("{}+{:08x}", safe, std::hash<std::string_view>()(name) & 0xFFFFFFFF);
}

}  // namespace

bool is_system_library(const fs::path& library) {
  const std::string path = library.lexically_normal();
  return std::ranges::any_of(std::array{"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"},
                             [&](const char* folder) { return path.starts_with(folder); });
}

std::string file_stem_of_cell(std::string_view workload, std::string_view allocator) {
  return safe_name(workload) + '.' + safe_name(allocator);
}

}  // namespace heapsoak
