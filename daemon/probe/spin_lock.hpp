#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <ctime>

namespace heapsoak {

// A lock for a few instructions, valid as zeroed memory. Another process can see whether it has been taken.
class SpinLock {
 public:
  void lock() {
    while ((turns_.fetch_or(1, std::memory_order_acquire) & 1) != 0) pause();
  }
  void unlock() { turns_.fetch_add(1, std::memory_order_release); }

  // Odd while it is held. What was read between two equal, even values is consistent.
  std::uint32_t turns() const { return turns_.load(std::memory_order_acquire); }
  // For the child of a fork, which may have it from a thread that is gone.
  void reset() { turns_ = 0; }

 private:
  // A sleep, since yielding would never let a holder of lower priority run. The bare system call is no
  // cancellation point.
  static void pause() {
    const timespec moment{.tv_nsec = 1000};
    const int callers_errno = errno;
    ::syscall(SYS_nanosleep, &moment, nullptr);
    errno = callers_errno;
  }

  std::atomic<std::uint32_t> turns_{0};
};

}  // namespace heapsoak
