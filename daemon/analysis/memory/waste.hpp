#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

// What the allocator holds beyond the live bytes: bloat, retention, or else a note if it is large for much of
// the run. The cell must have a sample.
void judge_waste(const CellRecord& cell, Judgement& judgement);

}  // namespace heapsoak
