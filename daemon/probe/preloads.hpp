#pragma once

#include <algorithm>
#include <span>
#include <string_view>

namespace heapsoak {

inline constexpr const char* purge_library = "libheapsoak-purge.so";
// The seconds between its purges. An allocator that has it among its variables gets the library too.
inline constexpr const char* purge_variable = "HEAPSOAK_PURGE_SECONDS";

// Writes a value for LD_PRELOAD: the probe, the libraries of `others` that are no allocators, and the
// allocator. That may be libc, which would hide whatever came after it. If it is empty, all others stay.
// `into` must be longer than the three together by 3. It allocates nothing, and so is safe between vfork and
// exec.
inline std::string_view merge_preloads(std::string_view probe, std::string_view others,
                                       std::string_view allocator, std::span<char> into) {
  char* end = std::ranges::copy(probe, into.data()).out;
  while (!others.empty()) {
    const std::string_view library(others.data(), std::min(others.find_first_of(": "), others.size()));
    others.remove_prefix(std::min(library.size() + 1, others.size()));
    std::string_view name = library;
    name.remove_prefix(library.rfind('/') + 1);
    if (library.empty() || library == probe || library == allocator ||
        (!allocator.empty() && name.find("malloc") != std::string_view::npos))
      continue;
    *end++ = ':';
    end = std::ranges::copy(library, end).out;
  }
  if (!allocator.empty()) *end++ = ':';
  end = std::ranges::copy(allocator, end).out;
  *end = '\0';
  return {into.data(), end};
}

}  // namespace heapsoak
