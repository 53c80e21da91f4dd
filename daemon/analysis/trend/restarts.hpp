#pragma once

#include <vector>

#include "analysis/trend/observations.hpp"

namespace heapsoak::trend {

struct Lives {
  std::vector<ObservationView> parts;
  bool doubtful = false;  // the drops could as well be a slow collector's
};

// The series cut at each restart: a sudden, lasting drop of at least `least_drop` and of much of the
// series' range. Many drops with no break in the sampling are a collector's, and cut nothing.
Lives split_lives(ObservationView samples, double least_drop);

}  // namespace heapsoak::trend
