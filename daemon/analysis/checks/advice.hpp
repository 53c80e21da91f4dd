#pragma once

#include "record/run_record.hpp"

namespace heapsoak {

// What to try next about a crash or a trend of one cell.
std::string advice_for(FindingKind kind, const CellRecord& cell);

// About growth in a part of the memory outside the heap.
std::string advice_on_part(std::string_view part, const CellRecord& cell);

// A sentence that ends with the `tune` command for the cell.
std::string how_to_tune(const CellRecord& cell);

}  // namespace heapsoak
