#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

// A limit equal to the measured value passes. One whose measure is unknown is a doubt.
Judgement judge_budgets(const CellRecord& cell, const Measures& measures);

}  // namespace heapsoak
