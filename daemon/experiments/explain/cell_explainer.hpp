#pragma once

#include "analysis/result.hpp"
#include "experiments/runner.hpp"
#include "record/explanation.hpp"

namespace heapsoak::explain {

// Runs a cell again for `time`: with a census or its runtime's profiler, as its soak calls for, and then with
// its pins kept apart. An interruption gives what there is.
Explanation explain_cell(experiments::Runner& runner, const WorkloadPlan& workload,
                         const AllocatorPlan& allocator, const CellResult& soaked, Duration time);

}  // namespace heapsoak::explain
