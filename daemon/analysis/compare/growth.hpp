#pragma once

#include "record/timings.hpp"

// Whether a cell's memory has stopped growing. That is a matter of minutes, and no verdict on a trend.
namespace heapsoak::compare {

// Whether the pilot's memory grew in the second half of its calls.
bool pilot_is_growing(const CellRecord& cell);

// The calls after which the pilot's memory had stopped growing; 0 if it never did.
std::int64_t calls_to_settle(const CellRecord& cell);

// A clause that says what grew, in the timed processes, the pilot or the twin. Empty if nothing did.
std::string what_still_grows(const CellRecord& cell, const Heats& heats);

}  // namespace heapsoak::compare
