#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

// What to try next about a crash or a trend of one cell.
std::string advice_for(FindingKind kind, const CellRecord& cell);

// About growth in a part of the memory outside the heap.
std::string advice_on_part(std::string_view part, const CellRecord& cell);

// A sentence that ends with the `explain` command for the cell. Empty if that cannot take it.
std::string how_to_explain(const CellRecord& cell, std::string_view purpose);

// A sentence that ends with the `tune` command for the cell.
std::string how_to_tune(const CellRecord& cell);

// Ends the advice of each finding with the commands that take it further, a line each.
void add_next_steps(CellResult& result);

}  // namespace heapsoak
