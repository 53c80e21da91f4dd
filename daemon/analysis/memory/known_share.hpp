#pragma once

#include "analysis/memory/memory_series.hpp"

namespace heapsoak {

// What a workload's known sites have of one part's growth. Their stacks are sampled, and the part is not.
struct KnownShare {
  Series changes;     // of what they hold, since the part's first point
  Series rest;        // the part without those
  double amount = 0;  // that they have gained
  double error = 0;   // three standard deviations of that, and so of the rest's gain

  bool is_clear() const { return amount > 2 * error; }
};

// Nothing if their levels do not cover enough of it.
std::optional<KnownShare> known_share_of(const Series& part, const KnownCourse& course);

}  // namespace heapsoak
