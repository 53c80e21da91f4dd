#include "probe/mailbox.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>

#include <array>

#include "base/error.hpp"
#include "probe/token.hpp"

namespace heapsoak {
namespace {

std::string random_word() {
  std::uint64_t number = 0;
  if (::getrandom(&number, sizeof number, 0) != sizeof number) fail_errno("cannot get a random number");
  static_assert(probe::token_half == 16);
  return fmt::format("{:016x}", number);
}

// Reading past the end of a file that has shrunk would be a SIGBUS.
HandedPages map_handed_file(pid_t pid, const Descriptor& file, int protection) {
  struct stat status {};
  const int seals = ::fcntl(file.get(), F_GET_SEALS);
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || ::fstat(file.get(), &status) != 0) return {};
  const auto bytes = static_cast<std::size_t>(status.st_size);
  void* address = ::mmap(nullptr, bytes, protection, MAP_SHARED, file.get(), 0);
  if (address == MAP_FAILED) return {};
  // A helper that is forked must not take a share of these pages.
  ::madvise(address, bytes, MADV_DONTFORK);
  return {pid, {address, [bytes](void* pages) { ::munmap(pages, bytes); }}, bytes};
}

}  // namespace

Mailbox::Mailbox(Descriptor socket)
    : token_(random_word() + random_word()),
      socket_(socket ? socket.release() : ::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)) {
  const int on = 1;
  if (!socket_ || ::setsockopt(socket_.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on) != 0 ||
      ::bind(socket_.get(), probe::TokenAddress(token_.c_str()).get(), probe::TokenAddress::length) != 0) {
    fail_errno("cannot listen for the probe");
  }
}

std::vector<HandedPages> Mailbox::take(int protection) {
  // So that a program that forks without pause cannot hold its watcher here.
  constexpr int most_at_once = 1024;
  std::vector<HandedPages> arrivals;
  for (int taken = 0; taken < most_at_once; ++taken) {
    std::array<char, probe::token_half> text{};
    iovec text_room{text.data(), text.size()};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred)) + CMSG_LEN(sizeof(int))> control{};
    msghdr message{.msg_iov = &text_room,
                   .msg_iovlen = 1,
                   .msg_control = control.data(),
                   .msg_controllen = control.size()};
    if (::recvmsg(socket_.get(), &message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) < 0) break;
    ucred sender{};
    int number = -1;
    for (cmsghdr* part = CMSG_FIRSTHDR(&message); part != nullptr; part = CMSG_NXTHDR(&message, part)) {
      if (part->cmsg_type == SCM_CREDENTIALS) std::memcpy(&sender, CMSG_DATA(part), sizeof sender);
      if (part->cmsg_type == SCM_RIGHTS) std::memcpy(&number, CMSG_DATA(part), sizeof number);
    }
    const Descriptor file(number);
    if (!token_.ends_with(std::string_view(text.data(), text.size()))) continue;
    if (HandedPages pages = map_handed_file(sender.pid, file, protection); pages.address)
      arrivals.push_back(std::move(pages));
  }
  return arrivals;
}

}  // namespace heapsoak
