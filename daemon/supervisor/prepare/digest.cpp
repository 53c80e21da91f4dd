#include "supervisor/prepare/digest.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <array>

namespace heapsoak {

// FNV-1a.
Digest& Digest::add(std::uint64_t number) {
  for (int shift = 0; shift < 64; shift += 8) value_ = (value_ ^ (number >> shift & 0xFF)) * 0x100000001B3;
  return *this;
}

Digest& Digest::add(std::string_view bytes) {
  return add(bytes.size()).add(::crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

Digest& Digest::add_file(const fs::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::array<Bytef, 65536> piece;
  uLong checksum = 0;
  std::uint64_t size = 0;
  for (ssize_t got = 0; file && (got = ::read(file.get(), piece.data(), piece.size())) > 0; size += got)
    checksum = ::crc32_z(checksum, piece.data(), got);
  return add(size).add(checksum);
}

}  // namespace heapsoak
