#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <cstring>

// A token tells a process where to send a file. Its first half names an abstract socket. Anyone can list
// those, so its second half is a password, which goes with the file.
namespace heapsoak::probe {

inline constexpr std::size_t token_half = 16;

struct TokenAddress {
  static constexpr socklen_t length = offsetof(sockaddr_un, sun_path) + 1 + token_half;

  explicit TokenAddress(const char* token) { std::memcpy(address.sun_path + 1, token, token_half); }
  sockaddr* get() { return reinterpret_cast<sockaddr*>(&address); }

  sockaddr_un address{.sun_family = AF_UNIX};
};

}  // namespace heapsoak::probe
