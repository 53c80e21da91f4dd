#include "sites/probe_listener.hpp"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/error.hpp"

namespace heapsoak {
namespace {

std::string random_word() {
  std::uint64_t number = 0;
  if (::getrandom(&number, sizeof number, 0) != sizeof number) fail_errno("cannot get a random number");
  static_assert(probe::token_half == 16);
  return fmt::format("{:016x}", number);
}

// Reading past the end of a file that has shrunk would be a SIGBUS.
std::shared_ptr<const probe::Region> map_region(const Descriptor& file) {
  struct stat status {};
  const int seals = ::fcntl(file.get(), F_GET_SEALS);
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || ::fstat(file.get(), &status) != 0 ||
      status.st_size != sizeof(probe::Region)) {
    return nullptr;
  }
  void* address = ::mmap(nullptr, sizeof(probe::Region), PROT_READ, MAP_SHARED, file.get(), 0);
  if (address == MAP_FAILED) return nullptr;
  // A helper that is forked must not take a share of these pages.
  ::madvise(address, sizeof(probe::Region), MADV_DONTFORK);
  return {static_cast<const probe::Region*>(address),
          [address](const probe::Region*) { ::munmap(address, sizeof(probe::Region)); }};
}

}  // namespace

ProbeListener::ProbeListener()
    : name_(random_word()),
      password_(random_word()),
      socket_(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  name_.copy(address.sun_path + 1, name_.size());
  const int on = 1;
  if (!socket_ || ::setsockopt(socket_.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on) != 0 ||
      ::bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address),
             offsetof(sockaddr_un, sun_path) + 1 + name_.size()) != 0) {
    fail_errno("cannot listen for the probe");
  }
}

std::string ProbeListener::request(probe::Purpose purpose, ClockKind clock) const {
  return fmt::format("{}{}{}{}", static_cast<char>(purpose), clock == ClockKind::cycle_counter ? 'c' : 'm',
                     name_, password_);
}

std::vector<ProbedProcess> ProbeListener::take_arrivals() {
  // So that a program that forks without pause cannot hold its watcher here.
  constexpr int most_at_once = 1024;
  std::vector<ProbedProcess> arrivals;
  for (int taken = 0; taken < most_at_once; ++taken) {
    std::array<char, probe::token_half> text{};
    iovec text_room{text.data(), text.size()};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred)) + CMSG_LEN(sizeof(int))> control{};
    msghdr message{.msg_iov = &text_room,
                   .msg_iovlen = 1,
                   .msg_control = control.data(),
                   .msg_controllen = control.size()};
    if (::recvmsg(socket_.get(), &message, MSG_CMSG_CLOEXEC) < 0) break;
    ucred sender{};
    int number = -1;
    for (cmsghdr* part = CMSG_FIRSTHDR(&message); part != nullptr; part = CMSG_NXTHDR(&message, part)) {
      if (part->cmsg_type == SCM_CREDENTIALS) std::memcpy(&sender, CMSG_DATA(part), sizeof sender);
      if (part->cmsg_type == SCM_RIGHTS) std::memcpy(&number, CMSG_DATA(part), sizeof number);
    }
    const Descriptor file(number);
    if (std::string_view(text.data(), text.size()) != password_) continue;
    if (auto region = map_region(file)) arrivals.push_back({sender.pid, std::move(region)});
  }
  return arrivals;
}

}  // namespace heapsoak
