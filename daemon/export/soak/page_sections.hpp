#pragma once

#include "export/document/document.hpp"

namespace heapsoak {

// For the page: a tile for each cell, and then each one's figures, decisions and charts.
void add_cells(const RunResult& result, doc::Blocks& blocks);

}  // namespace heapsoak
