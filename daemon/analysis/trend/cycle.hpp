#pragma once

#include <optional>

#include "analysis/trend/observations.hpp"

namespace heapsoak::trend {

// The samples less a pattern that repeats about three times or more, if they have one.
std::optional<Observations> without_cycle(ObservationView samples);

}  // namespace heapsoak::trend
