#pragma once

#include <algorithm>

#include "base/clock.hpp"

namespace heapsoak::explain {

// When to look at a run: some dozens of times, whether or not it is as long as expected, and for a small
// share of the time.
class LookTimes {
 public:
  explicit LookTimes(Duration expected) : expected_(expected) {}

  Duration age() const { return monotonic_now() - start_; }
  double share_done() const { return to_seconds(age()) / to_seconds(expected_); }
  Duration usual_interval() const { return expected_ / 32; }

  // Calls `look` with the age in milliseconds, if that is due.
  void look_if_due(const auto& look) {
    const Duration began = age();
    if (began < next_) return;
    look(began / std::chrono::milliseconds(1));
    next_ = age() + std::max({std::min(usual_interval(), began / 4), began / 32, 5 * (age() - began)});
  }

 private:
  Duration expected_;
  Duration start_ = monotonic_now();
  Duration next_{};
};

}  // namespace heapsoak::explain
