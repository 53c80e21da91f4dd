#pragma once

#include "analysis/compare/families.hpp"
#include "analysis/result.hpp"

namespace heapsoak::compare {

// Empty for a cell that was never reached.
const CellTimings& timings_of(const Timings& timings, const CellRecord& cell);

// Each cell's findings and verdict, as in a soak that judges no trends. Its call times are those of its
// heats.
RunResult judge_cells(const RunRecord& run, const Timings& timings);

// At how many call numbers the cell's checksums could be held against those of another cell of its family.
std::int64_t checksums_compared(const RunResult& result, const Timings& timings, const CellResult& cell);

}  // namespace heapsoak::compare
