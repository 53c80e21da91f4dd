#include "analysis/trend/warning_shapes.hpp"

#include <algorithm>
#include <cmath>

namespace heapsoak::trend {

bool has_late_climb(ObservationView samples, double least_gain) {
  const std::size_t block = samples.size() / 100 + 1;
  const std::size_t late = std::max(samples.size() / 8, 3 * block);
  const ObservationView before = samples.first(samples.size() - late);
  const auto level_at = [&](std::size_t blocks_back) {
    return median_value(samples.last((blocks_back + 1) * block).first(block));
  };
  const double highest = std::ranges::max(before, {}, &Observation::value).value;
  const double gain = level_at(0) - highest;
  if (gain < std::max(std::abs(highest) / 2, 4 * least_gain)) return false;
  // A step or a spike has it all in one block.
  return level_at(0) - level_at(1) > gain / 50 && level_at(1) - level_at(2) > gain / 50 &&
         level_at(1) - highest > gain / 4;
}

std::vector<ObservationView> climbs_ending_in_falls(ObservationView samples) {
  std::vector<ObservationView> climbs;
  for (std::size_t start = 0, top = 0; top + 2 < samples.size(); ++top) {
    // Over two intervals, because a condensed sample may straddle the fall.
    const double bottom = std::min(samples[top + 1].low, samples[top + 2].low);
    if (bottom < 0 || samples[top].value <= 0 || bottom > samples[top].value / 4) continue;
    climbs.push_back(samples.subspan(start, top + 1 - start));
    top += 2;
    start = top + 1;
  }
  return climbs.size() >= 2 ? climbs : std::vector<ObservationView>();
}

}  // namespace heapsoak::trend
