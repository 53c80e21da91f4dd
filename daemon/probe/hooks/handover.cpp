#include "probe/hooks/handover.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <array>
#include <cerrno>

#include "probe/pages.hpp"
#include "probe/token.hpp"

namespace heapsoak::probe {

void close_file(int descriptor) {
  if (descriptor >= 0) ::syscall(SYS_close, descriptor);
}

std::size_t most_shared_bytes() {
  rlimit limit{};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

SharedPages share_pages(const char* name, std::size_t bytes) {
  const int file = bytes <= most_shared_bytes() ? ::memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING) : -1;
  if (file >= 0 && ::ftruncate(file, static_cast<off_t>(bytes)) == 0 &&
      ::fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) == 0) {
    const long address =
        ::syscall(SYS_mmap, nullptr, bytes, long{PROT_READ | PROT_WRITE}, long{MAP_SHARED}, long{file}, 0L);
    if (address != -1) return {reinterpret_cast<void*>(address), file};
  }
  close_file(file);
  return {};
}

bool hand_over(int descriptor, const char* token) {
  if (descriptor < 0) return false;
  TokenAddress address(token);
  iovec password{const_cast<char*>(token) + token_half, token_half};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptor)> control{};
  msghdr message{.msg_name = address.get(),
                 .msg_namelen = TokenAddress::length,
                 .msg_iov = &password,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  cmsghdr* header = CMSG_FIRSTHDR(&message);
  *header = {.cmsg_len = CMSG_LEN(sizeof descriptor), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
  const int socket = ::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  long sent = -1;
  while (socket >= 0 && (sent = ::syscall(SYS_sendmsg, socket, &message, MSG_NOSIGNAL)) < 0 && errno == EINTR)
    continue;
  close_file(socket);
  close_file(descriptor);
  return sent >= 0;
}

// A process that has no descriptor to spare cannot tell.
bool is_listening(const char* token) {
  const int socket = ::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  const bool is_refused =
      socket >= 0 && ::syscall(SYS_connect, socket, TokenAddress(token).get(), TokenAddress::length) != 0 &&
      errno == ECONNREFUSED;
  close_file(socket);
  return !is_refused;
}

}  // namespace heapsoak::probe
