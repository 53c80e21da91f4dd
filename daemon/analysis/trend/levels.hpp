#pragma once

#include <cstddef>

#include "analysis/trend/observations.hpp"

namespace heapsoak::trend {

// Nothing before this place is evidence of growth: every process starts by growing.
inline constexpr double warm_up_share = 0.125;
// A line through fewer levels says too little about the noise around it.
inline constexpr std::size_t fewest_levels = 5;

// A few dozen levels that show the series without its spikes, sawtooth and cycles.
Observations find_levels(ObservationView samples);

}  // namespace heapsoak::trend
