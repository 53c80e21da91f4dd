#include "base/inherited.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/units.hpp"

namespace heapsoak {
namespace {

constexpr int last_signal = 64;
constexpr rlim_t usual_descriptor_limit = 16384;

// The kernel's own layout, since glibc's sigaction refuses two of the signals.
struct KernelAction {
  sighandler_t handler = SIG_DFL;
  std::uint64_t flags = 0;
  std::uint64_t restorer = 0;
  std::uint64_t mask = 0;
};

Inherited take_inherited() {
  Inherited state;
  ::getrlimit(RLIMIT_NOFILE, &state.descriptor_limit);
  ::syscall(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, &state.signals.blocked, sizeof state.signals.blocked);
  for (int signal = 1; signal <= last_signal; ++signal) {
    KernelAction action;
    ::syscall(SYS_rt_sigaction, signal, nullptr, &action, sizeof action.mask);
    if (action.handler == SIG_IGN) state.signals.ignored |= std::uint64_t{1} << (signal - 1);
  }
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd", missing)) {
    const int number = std::stoi(entry.path().filename());
    if (number > STDERR_FILENO && ::fcntl(number, F_GETFD) == 0) state.descriptors.push_back(number);
  }
  return state;
}

}  // namespace

const Inherited& inherited() {
  static const Inherited state = take_inherited();
  return state;
}

sigset_t signal_set(std::uint64_t bits) {
  sigset_t set{};
  std::memcpy(&set, &bits, sizeof bits);
  return set;
}

void apply(const SignalState& signals) {
  for (int signal = 1; signal <= last_signal; ++signal) {
    const KernelAction action{(signals.ignored >> (signal - 1) & 1) != 0 ? SIG_IGN : SIG_DFL};
    ::syscall(SYS_rt_sigaction, signal, &action, nullptr, sizeof action.mask);
  }
  ::syscall(SYS_rt_sigprocmask, SIG_SETMASK, &signals.blocked, nullptr, sizeof signals.blocked);
}

void raise_descriptor_limit(std::uint64_t needed) {
  rlimit limit = inherited().descriptor_limit;
  needed += needed > 0 ? inherited().descriptors.size() : 0;
  if (limit.rlim_max < needed) {
    fail(
        "this run needs {} open files, and the hard limit is {}; raise it with ulimit -n or systemd's LimitNOFILE, or run fewer cells",
        format_count(needed), format_count(limit.rlim_max));
  }
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, usual_descriptor_limit));
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

InheritedDescriptorLimit::InheritedDescriptorLimit() {
  ::getrlimit(RLIMIT_NOFILE, &own_);
  ::setrlimit(RLIMIT_NOFILE, &inherited().descriptor_limit);
}

InheritedDescriptorLimit::~InheritedDescriptorLimit() { ::setrlimit(RLIMIT_NOFILE, &own_); }

}  // namespace heapsoak
