#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

// How the mean of all of a process's calls has risen, however few of them take the time. Waiting for a core
// is left out.
struct MeanCallRise {
  double factor = 1;                 // lately, over just after warm-up
  double typical_factor = 1;         // the same for its typical call, which the machine moves too
  double faults_factor = 1;          // the most that it can owe to a new level of page faults
  double chance_factor = 1;          // the most that it can owe to where a few slow calls happened to fall
  std::int64_t early_until = 0;      // the call at which "just after warm-up" ends
  std::int64_t telling_stretch = 0;  // so many calls in a row have at least one of the slow ones
};

// From the samples after warm-up. Nothing if it has not risen, or they are too few or lack the figures.
std::optional<MeanCallRise> rise_of_mean_call(const CellRecord& cell, std::span<const Sample> warm);

}  // namespace heapsoak
