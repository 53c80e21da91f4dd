#pragma once

#include "record/gate.hpp"

namespace heapsoak::gate {

// Two runs' memory, call for call, over the later half of the calls that both made.
struct MemoryChange {
  std::int64_t age = 0;
  double before = 0;        // the median resident size
  double excess = 0;        // the median difference
  double least_excess = 0;  // which nine tenths of the differences reach
  double slack_excess = 0;  // the part of `excess` that the allocator holds and is not live
  double peak_before = 0;
  double peak_excess = 0;
  double peak_live_excess = 0;
};

// Nothing unless both have been sampled there.
std::optional<MemoryChange> memory_change(const Profile& before, const Profile& now);

// By so much its share of code and clean files has risen, which is no fault of the program. 0 if unknown.
double excess_of_clean_pages(const Profile& before, const Profile& now);

}  // namespace heapsoak::gate
