#pragma once

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/units.hpp"

namespace heapsoak {

inline constexpr std::uint64_t most_table_bytes = gib;
inline constexpr std::uint64_t most_table_line_bytes = mib;

// Throws an Error that names the file as soon as it has read past a limit.
std::string read_table_file(const fs::path& path);

// Naming another encoding may cure it.
struct EncodingError : Error {
  using Error::Error;
};

// Throws an Error if the bytes are those of something else than a table in text.
std::string decode_table(std::string_view bytes, const std::string& encoding = "UTF-8");

}  // namespace heapsoak
