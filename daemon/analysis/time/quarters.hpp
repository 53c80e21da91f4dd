#pragma once

#include <algorithm>
#include <array>

namespace heapsoak {

// A figure in each quarter of a life.
using Quarters = std::array<double, 4>;

// Unlike a step, and unlike a rise that has ended.
inline bool climbs_throughout(const Quarters& quarters) {
  const double least_gain = (quarters.back() - quarters.front()) / 8;
  return least_gain > 0 && std::ranges::adjacent_find(quarters, [&](double earlier, double later) {
                             return later - earlier < least_gain;
                           }) == quarters.end();
}

}  // namespace heapsoak
