#pragma once

#include "base/files.hpp"
#include "base/units.hpp"

namespace heapsoak {

inline constexpr std::uint64_t most_table_bytes = gib;
inline constexpr std::uint64_t most_table_line_bytes = mib;

// Throws an Error that names the file as soon as it has read past a limit.
std::string read_table_file(const fs::path& path);

}  // namespace heapsoak
