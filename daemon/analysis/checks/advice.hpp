#pragma once

#include "analysis/result.hpp"
#include "runtimes/known_runtime.hpp"

namespace heapsoak {

struct MemoryCase;

// What to try next about a crash or a trend of one cell.
std::string advice_for(FindingKind kind, const CellRecord& cell, std::string_view runtime = "");

// About growth in a part of the memory outside the heap.
std::string advice_on_part(Part part, const MemoryCase& it);

// Gives each finding the commands that take it further.
void add_next_steps(CellResult& result);

// Whether the cell has the setting for that.
bool takes_objects_from_malloc(const CellRecord& cell, const runtimes::KnownRuntime& runtime);

}  // namespace heapsoak
