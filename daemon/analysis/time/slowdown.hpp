#pragma once

#include "analysis/result.hpp"
#include "analysis/time/slowdown_proof.hpp"

namespace heapsoak {

// Whether a cell's calls get slower than those of young copies of it, run at the same moments.
// Too little to judge is a note, not a doubt.
TrendJudgement judge_slowdown(const CellRecord& cell);

// What is to be tested before the cell's process ends, if anything.
std::optional<SlowdownSuspicion> suspect_slowdown(const CellRecord& cell);

}  // namespace heapsoak
