#pragma once

#include "analysis/result.hpp"
#include "record/isolation.hpp"

namespace heapsoak::isolate {

// It refers to its record and isolations, and so must not outlive them. The run is the soak.
struct IsolateResult {
  RunResult run;
  const Isolations& isolations;
};

// Growth that is the program's own, and that the config does not allow.
bool is_followed(const Finding& finding);
// The rises that leave a cell in doubt, unless it has a finding that is followed. A repeat of what
// causes them can show in seconds what the soak would need much longer for.
std::vector<Measurement> slow_rises_of(const CellResult& cell);
inline bool is_worth_searching(const CellResult& cell) {
  return std::ranges::any_of(cell.findings, is_followed) || !slow_rises_of(cell).empty();
}

// One verdict for the soak and its experiments.
IsolateResult judge_isolations(const RunRecord& run, const Isolations& isolations);

}  // namespace heapsoak::isolate
