#pragma once

#include "analysis/result.hpp"
#include "record/explanation.hpp"

namespace heapsoak::explain {

// It refers to its record and explanations, and so must not outlive them. The run is the first soak.
struct ExplainResult {
  RunResult run;
  const Explanations& explanations;

  // Null if the run has no such cell.
  const CellResult* cell_of(const Explanation& explanation) const;
};

// Blocks that a running program keeps losing are a `leak`, though the soak has found none.
ExplainResult judge_explanations(const RunRecord& run, const Explanations& explanations);

}  // namespace heapsoak::explain
