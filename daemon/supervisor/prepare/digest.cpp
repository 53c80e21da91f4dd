#include "supervisor/prepare/digest.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include "base/error.hpp"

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
  if (path.empty()) return add("");
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::array<Bytef, 65536> piece;
  uLong checksum = 0;
  std::uint64_t size = 0;
  for (ssize_t got = 1; got != 0; size += got) {
    got = file ? ::read(file.get(), piece.data(), piece.size()) : -1;
    if (got < 0) fail_errno("cannot read {}", path.string());
    checksum = ::crc32_z(checksum, piece.data(), got);
  }
  return add(size).add(checksum);
}

Digest& Digest::add_program(const fs::path& path) {
  struct stat status {};
  if (::access(path.c_str(), R_OK) == 0 || ::stat(path.c_str(), &status) != 0) return add_file(path);
  return add(status.st_size).add(status.st_mtim.tv_sec).add(status.st_mtim.tv_nsec);
}

}  // namespace heapsoak
