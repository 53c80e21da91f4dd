#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <bit>
#include <csignal>
#include <cstdint>

namespace heapsoak::probe {

// One that a process gets for a fault of its own, and not one with which it is told to stop.
constexpr bool is_crash_signal(int signal) {
  return signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
         signal == SIGSYS || signal == SIGTRAP;
}

struct CrashedChild {
  pid_t pid = 0;
  int signal = 0;
};

// One that has ended in any other way than by a crash or with status 0.
struct FailedChild {
  pid_t pid = 0;
  int wait_status = 0;
};

// The latest such children that a process has reaped. Valid as zeroed memory.
template <typename Child>
struct ReapedChildren {
  std::atomic<std::uint32_t> count;
  std::array<std::atomic<std::uint64_t>, 256> latest;

  void add(Child child) { latest[count++ % latest.size()] = std::bit_cast<std::uint64_t>(child); }
  // Its pid is 0 while it is being added.
  Child at(std::uint32_t number) const { return std::bit_cast<Child>(latest[number % latest.size()].load()); }
};

}  // namespace heapsoak::probe
