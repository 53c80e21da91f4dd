#pragma once

#include "analysis/trend/observations.hpp"

namespace heapsoak::trend {

// Whether it has lately risen far above all that came before, and is still climbing.
bool has_late_climb(ObservationView samples, double least_gain);

// The climbs that each ended in a sudden fall of three quarters or more, if there are several.
std::vector<ObservationView> climbs_ending_in_falls(ObservationView samples);

}  // namespace heapsoak::trend
