#pragma once

#include "analysis/compare/result.hpp"

namespace heapsoak::compare {

// A cell's own figures, before it is held against any other.
Row measure_row(const CellResult& cell, const Heats& heats);

}  // namespace heapsoak::compare
