#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

// A watched job may free its results just before it exits. A server is no such job.
bool may_be_freed_at_exit(const CellRecord& cell, FindingKind kind);

// A sentence after a space, or nothing.
std::string what_piles_up(const CellRecord& cell);

// "412,000 more `Session`, 31.4 MiB"
std::string describe(const Pile& pile);

}  // namespace heapsoak
