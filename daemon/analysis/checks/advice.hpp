#pragma once

#include "record/run_record.hpp"

namespace heapsoak {

// What to try next about a crash or a trend of one cell.
std::string advice_for(FindingKind kind, const CellRecord& cell);

}  // namespace heapsoak
