#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "analysis/trend/detector.hpp"
#include "base/median.hpp"

namespace heapsoak::trend {

// One point, or the summary of several. Times run from 0 to 1 over the series.
struct Observation {
  double time = 0;
  double place = 0;  // as `time`, but with long gaps closed up
  double value = 0;  // the median
  double low = 0;    // the least value
};

using Observations = std::vector<Observation>;
using ObservationView = std::span<const Observation>;

inline double length_of(ObservationView samples) { return samples.back().time - samples.front().time; }
inline double gain_of(ObservationView samples) { return samples.back().value - samples.front().value; }

// At most about a thousand samples from points that are finite, in order, and not all at one time.
Observations condense(std::span<const Point> points);

// A part of a series, with times and places that run from 0 to 1 again.
Observations stretch(ObservationView part);

// The samples in each of `count` equal stretches of place, without the empty ones.
std::vector<ObservationView> cut(ObservationView samples, std::size_t count);

// One sample for each of `count` blocks: at its median, or at its lowest point.
Observations block_medians(ObservationView samples, std::size_t count);
Observations block_floors(ObservationView samples, std::size_t count);

// The samples from `place` on.
ObservationView from_place(ObservationView samples, double place);

// Each value becomes the median of itself and up to `reach` neighbours a side. Steps stay sharp.
Observations running_median(ObservationView samples, std::size_t reach);

// The most that the levels ever fall from an earlier high.
template <typename Levels>
double deepest_fall(const Levels& levels) {
  double high = -HUGE_VAL;
  double fall = 0;
  for (const auto& level : levels) {
    high = std::max(high, level.value);
    fall = std::max(fall, high - level.value);
  }
  return fall;
}

// `samples` must not be empty.
inline double median_value(ObservationView samples) {
  return median_of(samples, &Observation::value).value();
}

}  // namespace heapsoak::trend
