#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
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

// The latest children that a process has reaped after a crash. Valid as zeroed memory.
struct CrashedChildren {
  std::atomic<std::uint32_t> count;
  std::array<std::atomic<std::uint64_t>, 256> latest;

  void add(CrashedChild child) {
    latest[count++ % latest.size()] = static_cast<std::uint64_t>(child.pid) << 8 | child.signal;
  }
  // Its pid is 0 while it is being added.
  CrashedChild at(std::uint32_t number) const {
    const std::uint64_t word = latest[number % latest.size()];
    return {static_cast<pid_t>(word >> 8), static_cast<int>(word & 0xFF)};
  }
};

}  // namespace heapsoak::probe
