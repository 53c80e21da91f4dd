#pragma once

#include <unistd.h>

#include <span>
#include <tuple>

#include "base/files.hpp"

// /proc/PID/pagemap, which has an entry for each page.
namespace heapsoak::page_map {

inline constexpr std::uint64_t present = std::uint64_t{1} << 63;
inline constexpr std::uint64_t swapped = std::uint64_t{1} << 62;  // a guard has this too
inline constexpr std::uint64_t guard = std::uint64_t{1} << 58;

// Past the end of the address space nothing is read, and the entries stay as they were.
inline void read_entries(const Descriptor& file, std::uintptr_t first_page,
                         std::span<std::uint64_t> entries) {
  std::ignore = ::pread(file.get(), entries.data(), entries.size_bytes(),
                        static_cast<off_t>(first_page * sizeof(std::uint64_t)));
}

}  // namespace heapsoak::page_map
