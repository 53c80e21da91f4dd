#pragma once

#include "experiments/isolate/followed.hpp"
#include "experiments/isolate/workbench.hpp"

namespace heapsoak::isolate {

// Searches the work of a cell whose soak has grown, and writes the reproducers into the run's folder. An
// interruption gives what there is.
Isolation isolate_cell(const CellOrder& order);

}  // namespace heapsoak::isolate
