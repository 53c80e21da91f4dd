#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

// What always counts, whichever checks are selected: how the process ended, failed calls, and whether
// there is anything to judge.
Judgement judge_failures(const CellRecord& cell, const Measures& measures);

}  // namespace heapsoak
