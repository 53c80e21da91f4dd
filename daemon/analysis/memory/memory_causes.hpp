#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

// Whether a cell's memory keeps rising or is far above its live bytes, and the one name for why.
// A daemon's cell is judged over its window and over its whole life.
TrendJudgement judge_memory(const CellRecord& cell);

}  // namespace heapsoak
