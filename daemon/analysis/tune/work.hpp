#pragma once

#include <algorithm>
#include <cmath>

#include "base/protocol.hpp"
#include "record/tuning.hpp"

namespace heapsoak::tune {

// How long a workload's trials may be, in their unit, and how long they take.
struct Work {
  WorkUnit unit = WorkUnit::calls;
  double seconds_per_unit = 0;
  double overhead_seconds = 0.02;  // of a start and an end
  std::int64_t least = 1;
  std::int64_t most = protocol::no_end;
  std::int64_t step = 1;  // a length is a multiple of this

  double seconds_for(std::int64_t length) const {
    return overhead_seconds + seconds_per_unit * static_cast<double>(length);
  }

  std::int64_t length_for(double seconds) const {
    const double units = std::min((seconds - overhead_seconds) / seconds_per_unit, static_cast<double>(most));
    return std::min(most,
                    std::max({static_cast<std::int64_t>(units) / step * step, least / step * step, step}));
  }
};

}  // namespace heapsoak::tune
