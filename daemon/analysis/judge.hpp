#pragma once

#include <functional>

#include "analysis/verdict/cases.hpp"

namespace heapsoak {

CellState state_of(const ProcessState& state);

// Marks the findings that are allowed. The cell passes if no other is left, no rule has a doubt, and each
// claim that was asked for is shown.
void settle_verdict(CellResult& result, std::span<const Claim> asked);
// Gives the run its verdict from those of its cells, and from its doubts.
void settle_verdict(RunResult& result);

// Runs the detector over one cell's memory and time.
TrendJudgement judge_trends(const CellRecord& cell);

// `trends` is null if they are not checked.
CellResult judge_cell(const CellRecord& cell, const TrendJudgement* trends, const LaterRuns& later = {});

// Before they are first judged.
TrendJudgement unjudged_trends();

using LaterRunsOf = std::function<LaterRuns(const CellRecord&)>;
RunResult judge_run(const RunRecord& run, const LaterRunsOf& later = {});

// With each cell's trends as they were last judged, in the order of cells_of.
RunResult judge_run(const RunRecord& run, std::span<const TrendJudgement> trends,
                    const LaterRunsOf& later = {});

}  // namespace heapsoak
