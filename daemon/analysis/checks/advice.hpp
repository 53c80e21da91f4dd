#pragma once

#include "record/run_record.hpp"

namespace heapsoak {

// What to try next about a crash or a trend of one cell.
std::string advice_for(FindingKind kind, const CellRecord& cell);

// About growth in a part of the memory outside the heap.
std::string advice_on_part(std::string_view part, const CellRecord& cell);

// A sentence on how to make the allocator hold less, with only the settings that could help and are not set
// yet.
std::string settings_to_try(const CellRecord& cell);

}  // namespace heapsoak
