#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

// Gives each cell of a `variant_of` workload a note of its time against its original's.
void note_variants_times(std::span<CellResult> cells);

}  // namespace heapsoak
