#pragma once

#include <limits>

#include "base/clock.hpp"
#include "base/sample.hpp"
#include "probe/spin_lock.hpp"

namespace heapsoak::probe {

// The allocator's own figures, which any thread of a program may refresh and its watcher reads. Zeroed, it
// has none.
class SharedStatistics {
 public:
  // Takes them with `read` if they are due, and no other thread is doing so.
  void refresh(const auto& read) {
    constexpr std::int64_t least_interval_ns = 50'000'000;
    const std::int64_t now = monotonic_now().count();
    std::int64_t due = due_ns_.load(std::memory_order_relaxed);
    if (now < due || !due_ns_.compare_exchange_strong(due, std::numeric_limits<std::int64_t>::max())) return;
    Sample fresh;
    read(fresh);
    writing_.lock();
    figures_ = fresh;
    writing_.unlock();
    // With many arenas it takes milliseconds, which are kept to a hundredth of the time.
    due_ns_ = now + least_interval_ns + 100 * (monotonic_now().count() - now);
  }

  // Unknown figures if there are none yet, or they are just being written.
  Sample latest() const {
    const std::uint32_t before = writing_.turns();
    const Sample copy = figures_;
    std::atomic_thread_fence(std::memory_order_acquire);
    return before != 0 && before % 2 == 0 && writing_.turns() == before ? copy : Sample{};
  }

 private:
  std::atomic<std::int64_t> due_ns_{0};
  SpinLock writing_;
  Sample figures_;
};

}  // namespace heapsoak::probe
