#pragma once

#include "analysis/result.hpp"

// Carries a cell's counters and findings from one process to the next.
namespace heapsoak {

// The time from the process's first sample to now, or to its end.
std::optional<Duration> age_of(const CellRecord& cell);

Totals totals_of(const CellRecord& cell);

// A resumed run has several processes of a cell. The oldest that can be judged has seen the most, and
// decides.
bool has_older_process(const CellRecord& cell);
bool defers_to_older_process(const CellRecord& cell, const TrendJudgement& trends);

// What the next process of a cell starts with. Findings go on only if it has the same fingerprint.
EarlierProcesses earlier_processes_after(const CellResult& cell, const Fingerprint& next);

}  // namespace heapsoak
