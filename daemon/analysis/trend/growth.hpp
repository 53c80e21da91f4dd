#pragma once

#include <vector>

#include "analysis/trend/drift.hpp"
#include "analysis/trend/observations.hpp"

namespace heapsoak::trend {

// The end of a series from some place on, and the line through it.
struct Window {
  ObservationView levels;
  Drift drift;
};

// Longest first. They point into `levels`.
std::vector<Window> make_windows(ObservationView levels);

// In order of concern.
enum class Growth { none, too_small, steps, stopped, levelling_off, unproven, lasting };

struct GrowthEvidence {
  Growth growth = Growth::none;
  std::size_t window = 0;  // where it was seen
  double wait = 0;         // if in doubt: about how many more lengths of the series would settle it
};

// In the values' unit.
struct Threshold {
  double over_series = 0;  // what the present rate must come to over the series' length
  double seen = 0;         // what must have been seen, leaving the largest step aside
};

// The strongest evidence of growth in any window.
GrowthEvidence weigh_growth(ObservationView levels, const std::vector<Window>& windows, Threshold threshold);

}  // namespace heapsoak::trend
