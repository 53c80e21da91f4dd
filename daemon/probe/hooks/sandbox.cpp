#include "probe/hooks/sandbox.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdarg>

#include "probe/seccomp_filter.hpp"

namespace heapsoak::probe::sandbox {
namespace {

#if defined(__x86_64__)
constexpr std::uint32_t architecture = AUDIT_ARCH_X86_64;
#else
constexpr std::uint32_t architecture = AUDIT_ARCH_AARCH64;
#endif

struct OwnCall {
  Need need;
  int number;
  std::array<std::uint64_t, 4> arguments{};
};

constexpr std::uint64_t read_and_write = PROT_READ | PROT_WRITE;
constexpr std::uint64_t some_descriptor = 100;

constexpr std::array own_calls{
    OwnCall{handover, SYS_prlimit64, {0, RLIMIT_FSIZE}},
    OwnCall{handover, SYS_memfd_create, {1, MFD_CLOEXEC | MFD_ALLOW_SEALING}},
    OwnCall{handover, SYS_ftruncate, {some_descriptor}},
    OwnCall{handover, SYS_fcntl, {some_descriptor, F_ADD_SEALS, F_SEAL_SHRINK}},
    OwnCall{handover, SYS_mmap, {0, 1, read_and_write, MAP_SHARED}},
    OwnCall{handover, SYS_socket, {AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC}},
    OwnCall{handover, SYS_sendmsg, {some_descriptor, 1, MSG_NOSIGNAL}},
    OwnCall{handover, SYS_connect, {some_descriptor}},
    OwnCall{handover, SYS_close, {some_descriptor}},
    OwnCall{own_pages, SYS_mmap, {0, 1, read_and_write, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE}},
    OwnCall{own_pages, SYS_munmap},
    OwnCall{own_pages, SYS_madvise, {1, 1, MADV_DONTNEED}},
    OwnCall{own_pages, SYS_getpid},
    OwnCall{own_pages, SYS_gettid},
    OwnCall{sampling, SYS_rt_sigprocmask, {SIG_SETMASK}},
    OwnCall{sampling, SYS_readlinkat},
    OwnCall{sampling, SYS_getcwd},
    OwnCall{sampling, SYS_nanosleep},
    OwnCall{dead_threads, SYS_tgkill}};

void note_filter(long address) {
  const auto& program = *reinterpret_cast<const sock_fprog*>(address);
  forbidden |= no_filter;
  for (const OwnCall& call : own_calls) {
    const auto& [first, second, third, fourth] = call.arguments;
    if (!is_harmless({program.filter, program.len},
                     {.nr = call.number, .arch = architecture, .args = {first, second, third, fourth}}))
      forbidden |= call.need;
  }
}

using Words = std::array<long, 6>;

long (*real_syscall)(long, ...) = nullptr;

long make_call(long number, const Words& words) {
  if (real_syscall == nullptr) [[unlikely]]
    real_syscall = reinterpret_cast<decltype(real_syscall)>(::dlsym(RTLD_NEXT, "syscall"));
  const long result = real_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
  const auto first = static_cast<int>(words[0]);
  const bool by_prctl = number == SYS_prctl && first == PR_SET_SECCOMP;
  if (result < 0 || (number != SYS_seccomp && !by_prctl)) return result;
  const auto mode = static_cast<int>(words[1]);
  if (by_prctl ? mode == SECCOMP_MODE_STRICT : first == SECCOMP_SET_MODE_STRICT) forbidden = ~0U;
  if (by_prctl ? mode == SECCOMP_MODE_FILTER : first == SECCOMP_SET_MODE_FILTER) note_filter(words[2]);
  return result;
}

}  // namespace
}  // namespace heapsoak::probe::sandbox

namespace sandbox = heapsoak::probe::sandbox;

#pragma GCC visibility push(default)
extern "C" {

// libseccomp comes this way.
long syscall(long number, ...) noexcept {
  va_list rest;
  va_start(rest, number);
  sandbox::Words words;
  for (long& word : words) word = va_arg(rest, long);
  va_end(rest);
  return sandbox::make_call(number, words);
}

int prctl(int option, ...) noexcept {
  va_list rest;
  va_start(rest, option);
  sandbox::Words words{option};
  for (long& word : std::span(words).subspan(1, 4)) word = va_arg(rest, long);
  va_end(rest);
  return static_cast<int>(sandbox::make_call(SYS_prctl, words));
}

}  // extern "C"
#pragma GCC visibility pop
