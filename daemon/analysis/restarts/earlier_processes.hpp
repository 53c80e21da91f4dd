#pragma once

#include "analysis/result.hpp"

// Carries a cell's counters and findings from one process to the next.
namespace heapsoak {

// The time from the process's first sample to now, or to its end.
std::optional<Duration> age_of(const CellRecord& cell);

Totals totals_of(const CellRecord& cell);

// A resumed run has several processes of a cell. The oldest that can be judged has seen the most, and
// decides.
void defer_to_older_process(const CellRecord& cell, TrendJudgement& trends);

// Adds the findings of earlier processes that still stand and that this one has not raised itself. In a
// daemon each stands until the cell has run for a window without it.
void add_past_findings(CellResult& result);

// What the next process of a cell starts with. Findings go on only if it has the same fingerprint.
EarlierProcesses earlier_processes_after(const CellResult& cell, const Fingerprint& next);

}  // namespace heapsoak
