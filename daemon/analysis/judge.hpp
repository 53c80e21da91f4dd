#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

CellState state_of(const ProcessState& state);

// Marks the findings that are allowed, and gives the cell its verdict from the others and from its doubts.
void settle_verdict(CellResult& result);
// Gives the run its verdict from those of its cells, and from its doubts.
void settle_verdict(RunResult& result);

// Runs the detector over one cell's memory and time.
TrendJudgement judge_trends(const CellRecord& cell);

// `trends` is null if they are not checked.
CellResult judge_cell(const CellRecord& cell, const TrendJudgement* trends);

RunResult judge_run(const RunRecord& run);

// With each cell's trends as they were last judged, in the order of cells_of.
RunResult judge_run(const RunRecord& run, std::span<const TrendJudgement> trends);

}  // namespace heapsoak
