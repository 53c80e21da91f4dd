#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

// Applies the rules of memory to each program of a cell, and to the whole.
TrendJudgement judge_memory(const CellRecord& cell);

// Why none of those can be applied yet, or else empty.
std::string why_memory_is_unjudged(const CellRecord& cell);

}  // namespace heapsoak
