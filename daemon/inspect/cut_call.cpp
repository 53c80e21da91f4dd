#include "inspect/cut_call.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <linux/major.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <climits>

#include "base/proc.hpp"
#include "inspect/remote_memory.hpp"

namespace heapsoak {

#if defined(__x86_64__)
namespace {

using CallPieces = std::deque<RestOfCall::Piece>;
using CallArguments = RestOfCall::Arguments;

// The kernel's own codes for a call that is to start again. With the second, a handler makes it fail instead.
constexpr long restart_if_handler_allows = -512;
constexpr long restart_unless_handled = -514;
constexpr std::uint64_t one_less = ~std::uint64_t{0};
constexpr std::uint64_t code_segment_of_64_bits = 0x33;
constexpr std::uint64_t size_of_syscall_instruction = 2;

std::optional<user_regs_struct> registers_of(pid_t thread) {
  user_regs_struct registers{};
  return ::ptrace(PTRACE_GETREGS, thread, nullptr, &registers) == 0 ? std::optional(registers) : std::nullopt;
}

// One of the thread's descriptors.
class CallsFile {
 public:
  CallsFile(pid_t process, pid_t thread, std::uint64_t number)
      : process_(process),
        number_(static_cast<int>(number)),
        path_(fmt::format("/proc/{}/fd/{}", thread, number_)) {
    ::stat(path_.c_str(), &status_);
    const std::string info = try_read_file(fmt::format("/proc/{}/fdinfo/{}", thread, number_)).value_or("");
    const std::string flags(proc_field(info, "flags").value_or("0"));
    waits_ = (std::strtol(flags.c_str(), nullptr, 8) & O_NONBLOCK) == 0;
  }

  bool is_pipe() const { return S_ISFIFO(status_.st_mode); }
  bool waits(std::uint64_t flags = 0) const { return waits_ && (flags & MSG_DONTWAIT) == 0; }
  // A disk's file is never cut short, and to go on at its size limit would raise a signal.
  bool writes_all(std::uint64_t flags) const { return waits(flags) && !S_ISREG(status_.st_mode); }

  // How many bytes a read waits for, if it has room for them.
  std::uint64_t least_read(std::uint64_t flags) const {
    if (S_ISCHR(status_.st_mode) && major(status_.st_rdev) == MEM_MAJOR) return is_endless() ? UINT64_MAX : 0;
    if (!waits(flags) || !is_stream() || (flags & (MSG_OOB | MSG_ERRQUEUE)) != 0) return 0;
    return (flags & MSG_WAITALL) != 0 ? UINT64_MAX : low_water_mark();
  }

 private:
  // /dev/zero, full, random and urandom.
  bool is_endless() const { return minor(status_.st_rdev) == 5 || (minor(status_.st_rdev) - 7) < 3; }

  bool is_stream() const {
    std::array<char, 32> name{};
    if (!S_ISSOCK(status_.st_mode) ||
        ::getxattr(path_.c_str(), "system.sockprotoname", name.data(), name.size() - 1) <= 0)
      return false;
    const std::string_view protocol = name.data();
    return protocol.find("TCP") != std::string_view::npos || protocol == "UNIX-STREAM";
  }

  std::uint64_t low_water_mark() const {
    const Descriptor owner(static_cast<int>(::syscall(SYS_pidfd_open, process_, 0)));
    const Descriptor copy(static_cast<int>(::syscall(SYS_pidfd_getfd, owner.get(), number_, 0)));
    int mark = 0;
    socklen_t size = sizeof mark;
    return ::getsockopt(copy.get(), SOL_SOCKET, SO_RCVLOWAT, &mark, &size) == 0 ? mark : 0;
  }

  pid_t process_;
  int number_;
  std::string path_;
  struct stat status_ {};
  bool waits_ = false;
};

// A read or a write in any of its forms.
struct Transfer {
  long number;  // of the form that takes one buffer
  std::uint64_t flags;
  std::vector<iovec> buffers;
};

std::optional<Transfer> transfer_in(pid_t thread, long number, const CallArguments& words) {
  const auto listed = [&](std::uintptr_t address, std::size_t count) {
    return RemoteMemory(thread).read_array<iovec>(address, std::min<std::size_t>(count, IOV_MAX));
  };
  const std::vector<iovec> one{{reinterpret_cast<void*>(words[1]), words[2]}};
  if (number == SYS_read || number == SYS_write) return Transfer{number, 0, one};
  if (number == SYS_recvfrom || number == SYS_sendto) return Transfer{number, words[3], one};
  if (number == SYS_readv || number == SYS_writev)
    return Transfer{number == SYS_readv ? SYS_read : SYS_write, 0, listed(words[1], words[2])};
  // With no offset these are the same again.
  if ((number == SYS_preadv2 || number == SYS_pwritev2) && words[3] == one_less && words[5] == 0)
    return Transfer{number == SYS_preadv2 ? SYS_read : SYS_write, 0, listed(words[1], words[2])};
  msghdr message{};
  if ((number != SYS_recvmsg && number != SYS_sendmsg) ||
      !RemoteMemory(thread).read(words[1], &message, sizeof message))
    return std::nullopt;
  // A read ends by itself where descriptors come with the data.
  if (number == SYS_recvmsg && message.msg_controllen > 0) return std::nullopt;
  return Transfer{number == SYS_recvmsg ? SYS_recvfrom : SYS_sendto, words[2],
                  listed(reinterpret_cast<std::uintptr_t>(message.msg_iov), message.msg_iovlen)};
}

CallPieces pieces_of(const Transfer& transfer, std::uint64_t descriptor, std::uint64_t wanted) {
  CallPieces pieces;
  for (const iovec& buffer : transfer.buffers) {
    const std::uint64_t size = std::min<std::uint64_t>(buffer.iov_len, wanted);
    wanted -= size;
    if (size == 0) continue;
    pieces.push_back({transfer.number,
                      {descriptor, reinterpret_cast<std::uintptr_t>(buffer.iov_base), size,
                       transfer.flags & ~std::uint64_t{MSG_FASTOPEN | MSG_ZEROCOPY}},
                      size,
                      {0, 1, one_less}});
  }
  return pieces;
}

// The whole of a call that waits until it has done so much. Empty for any other.
CallPieces whole_call(pid_t process, pid_t thread, long number, const CallArguments& words) {
  const auto file = [&] { return CallsFile(process, thread, words[0]); };
  if (number == SYS_getrandom) return {{number, words, words[1], {1, one_less}}};
  if (number == SYS_io_getevents || number == SYS_io_pgetevents)
    return {{number, words, words[1], {0, one_less, one_less, sizeof(io_event)}}};
  if (number == SYS_sendfile && file().waits() && !file().is_pipe())
    return {{number, words, words[3], {0, 0, 0, one_less}}};
  if (number == SYS_recvmmsg && file().waits(words[3]) && (words[3] & MSG_WAITFORONE) == 0)
    return {{number, words, words[2] & UINT32_MAX, {0, sizeof(mmsghdr), one_less}}};
  const std::optional<Transfer> transfer = transfer_in(thread, number, words);
  if (!transfer) return {};
  if (transfer->number == SYS_write || transfer->number == SYS_sendto)
    return pieces_of(*transfer, words[0], file().writes_all(transfer->flags) ? UINT64_MAX : 0);
  return pieces_of(*transfer, words[0], file().least_read(transfer->flags));
}

void take_off(CallPieces& pieces, std::uint64_t done) {
  while (!pieces.empty() && done >= pieces.front().left) {
    done -= pieces.front().left;
    pieces.pop_front();
  }
  if (pieces.empty()) return;
  RestOfCall::Piece& piece = pieces.front();
  piece.left -= done;
  for (std::size_t index = 0; index < piece.steps.size(); ++index)
    piece.arguments.at(index) += done * piece.steps.at(index);
}

}  // namespace

// Such as epoll_wait, sigtimedwait, semop, io_getevents, or a socket's call with a timeout. It gets its whole
// timeout again.
void restart_interrupted_call(pid_t thread) {
  std::optional<user_regs_struct> registers = registers_of(thread);
  // A descriptor is closed whatever the result.
  if (!registers || static_cast<long>(registers->orig_rax) < 0 ||
      static_cast<long>(registers->rax) != -EINTR ||
      (registers->cs == code_segment_of_64_bits && registers->orig_rax == SYS_close))
    return;
  registers->rax = restart_unless_handled;
  ::ptrace(PTRACE_SETREGS, thread, nullptr, &*registers);
}

std::optional<RestOfCall> RestOfCall::begin(pid_t process, pid_t thread) {
  std::optional<user_regs_struct> found = registers_of(thread);
  if (!found || found->cs != code_segment_of_64_bits || static_cast<long>(found->rax) <= 0)
    return std::nullopt;
  const auto number = static_cast<long>(found->orig_rax);
  Arguments words{found->rdi, found->rsi, found->rdx, found->r10, found->r8, found->r9};
  CallPieces pieces = whole_call(process, thread, number, words);
  take_off(pieces, found->rax);
  // Its result counts what it has submitted, and not what it has waited for.
  if (number == SYS_io_uring_enter && (words[3] & IORING_ENTER_GETEVENTS) != 0) {
    words[1] = 0;
    pieces = {{number, words, 1}};
  }
  if (pieces.empty()) return std::nullopt;
  // A look at the data takes none of it, and so can start again.
  if (pieces.front().number == SYS_recvfrom && (pieces.front().arguments[3] & MSG_PEEK) != 0) {
    found->rax = restart_unless_handled;
    ::ptrace(PTRACE_SETREGS, thread, nullptr, &*found);
    return std::nullopt;
  }
  RestOfCall rest(thread, *found, std::move(pieces));
  rest.set_next_call();
  return rest;
}

bool RestOfCall::take_result() {
  const auto result = static_cast<long>(registers_of(thread_).value_or(user_regs_struct{}).rax);
  if (result > 0) {
    registers_.rax += result;
    take_off(pieces_, result);
  }
  const bool was_woken =
      result == -EINTR || (result <= restart_if_handler_allows && result >= restart_unless_handled);
  const bool goes_on = was_woken || (result > 0 && !pieces_.empty());
  goes_on ? set_next_call() : end();
  return goes_on;
}

void RestOfCall::end() const { ::ptrace(PTRACE_SETREGS, thread_, nullptr, &registers_); }

void RestOfCall::set_next_call() const {
  user_regs_struct next = registers_;
  next.rip -= size_of_syscall_instruction;
  next.rax = pieces_.front().number;
  next.orig_rax = one_less;
  std::tie(next.rdi, next.rsi, next.rdx, next.r10, next.r8, next.r9) =
      std::tuple_cat(pieces_.front().arguments);
  ::ptrace(PTRACE_SETREGS, thread_, nullptr, &next);
}
#else
void restart_interrupted_call(pid_t) {}
std::optional<RestOfCall> RestOfCall::begin(pid_t, pid_t) { return std::nullopt; }
bool RestOfCall::take_result() { return false; }
void RestOfCall::end() const {}
#endif

}  // namespace heapsoak
