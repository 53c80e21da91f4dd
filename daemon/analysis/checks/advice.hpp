#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

// What to try next about a crash or a trend of one cell.
std::string advice_for(FindingKind kind, const CellRecord& cell);

// About growth in a part of the memory outside the heap.
std::string advice_on_part(std::string_view part, const CellRecord& cell);

// Gives each finding the commands that take it further.
void add_next_steps(CellResult& result);

}  // namespace heapsoak
