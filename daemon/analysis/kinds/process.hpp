#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

// A watched job may free its results just before it exits. A server is no such job.
bool may_be_freed_at_exit(const CellRecord& cell, FindingKind kind);

// These do nothing unless the cell is of a process that is only watched.

// Says what piles up, and takes back what cannot be told from outside.
void amend_trends_from_outside(const CellRecord& cell, TrendJudgement& trends);

// Kills for want of memory, over all of its lives.
void count_memory_kills(CellResult& result);

// "412,000 more `Session`, 31.4 MiB"
std::string describe(const Pile& pile);

}  // namespace heapsoak
