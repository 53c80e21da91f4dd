#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <ctime>

namespace heapsoak {

// A lock for a few instructions, valid as zeroed memory. Another process can see whether it has been taken.
class SpinLock {
 public:
  void lock() {
    // Thousands of threads that woke each microsecond would keep the holder from a core.
    for (long wait_ns = 1000; (turns_.fetch_or(1, std::memory_order_acquire) & 1) != 0;
         wait_ns = std::min(2 * wait_ns, longest_wait_ns))
      pause(wait_ns);
  }
  void unlock() { turns_.fetch_add(1, std::memory_order_release); }

  // Odd while it is held. What was read between two equal, even values is consistent.
  std::uint32_t turns() const { return turns_.load(std::memory_order_acquire); }
  // For the child of a fork, which may have it from a thread that is gone.
  void reset() { turns_ = 0; }

 private:
  static constexpr long longest_wait_ns = 16'000'000;

  // A sleep, since yielding would never let a holder of lower priority run. The bare system call is no
  // cancellation point.
  static void pause(long wait_ns) {
    const timespec moment{.tv_nsec = wait_ns};
    const int callers_errno = errno;
    ::syscall(SYS_nanosleep, &moment, nullptr);
    errno = callers_errno;
  }

  std::atomic<std::uint32_t> turns_{0};
};

}  // namespace heapsoak
