#pragma once

#include "record/run_record.hpp"

namespace heapsoak {

// Where the memory of a watched process is now. The cell must have a sample.
std::string render_first_look(const CellRecord& cell);

}  // namespace heapsoak
