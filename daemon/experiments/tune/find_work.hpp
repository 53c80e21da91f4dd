#pragma once

#include "experiments/runner.hpp"

namespace heapsoak::tune {

// Finds what stands for equal work in a command: its whole run, or one run of its load. If neither ends
// within `longest`, or it ends by the clock, the unit is milliseconds, and `tuning` gets a note. It runs the
// baseline for that, unless `longest` is 0.
Work find_work_of_command(experiments::Runner& runner, const WorkloadPlan& workload, Tuning& tuning,
                          Duration longest);

}  // namespace heapsoak::tune
