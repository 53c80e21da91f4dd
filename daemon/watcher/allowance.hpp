#pragma once

#include <algorithm>

#include "base/clock.hpp"
#include "base/units.hpp"

namespace heapsoak {

// A share of one core. Some time is in hand, so that a short watch has enough samples, but even that is spent
// slowly.
class Allowance {
 public:
  struct Terms {
    double share = 0;
    double share_while_in_hand = 0;
    Duration in_hand{};
  };

  explicit Allowance(const Terms& terms)
      : terms_(terms), paid_until_(monotonic_now() - time_to_earn(terms.in_hand, terms.share)) {}

  bool has_some() const { return monotonic_now() >= std::max(paid_until_, rests_until_); }

  void spend(Duration cpu) {
    const Duration now = monotonic_now();
    paid_until_ = std::max(paid_until_, now - time_to_earn(terms_.in_hand, terms_.share)) +
                  time_to_earn(cpu, terms_.share);
    rests_until_ = std::max(rests_until_, now + time_to_earn(cpu, terms_.share_while_in_hand));
  }

 private:
  static Duration time_to_earn(Duration cpu, double share) { return from_seconds(to_seconds(cpu) / share); }

  Terms terms_;
  Duration paid_until_;
  Duration rests_until_{};
};

}  // namespace heapsoak
