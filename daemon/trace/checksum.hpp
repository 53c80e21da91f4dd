#pragma once

#include <zlib.h>

#include "trace/format.hpp"

namespace heapsoak::trace {

template <typename Header>
std::string_view bytes_of(const Header& header) {
  return {reinterpret_cast<const char*>(&header), sizeof header};
}

inline std::uint32_t checksum_of(std::string_view bytes, std::uint32_t so_far = 0) {
  return static_cast<std::uint32_t>(
      ::crc32_z(so_far, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

inline std::uint32_t checksum_of(const ChunkHeader& header) {
  return checksum_of(bytes_of(header).substr(sizeof header.header_checksum));
}

}  // namespace heapsoak::trace
