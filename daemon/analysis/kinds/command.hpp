#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

// True if a command has exited by itself in less than half of the time that the user gave it.
bool has_exited_early(const CellRecord& cell);

}  // namespace heapsoak
