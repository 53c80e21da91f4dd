#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

// Whether descriptors, mappings, threads or processes keep piling up. It adds at most one finding, for the
// resource that will run out first. `judgement` has the findings about memory already.
void judge_resources(const CellRecord& cell, TrendJudgement& judgement);

}  // namespace heapsoak
