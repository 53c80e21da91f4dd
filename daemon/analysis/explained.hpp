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

// One verdict for the soak and for all that has followed it.
ExplainResult judge_explanations(const RunRecord& run, const Explanations& explanations);

}  // namespace heapsoak::explain
