#pragma once

#include "export/document/document.hpp"

namespace heapsoak {

// Where the memory of a watched process is now. The cell must have a sample.
doc::Sheet where_memory_is(const CellRecord& cell);
std::string render_first_look(const CellRecord& cell);

}  // namespace heapsoak
