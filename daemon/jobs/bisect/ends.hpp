#pragma once

#include "jobs/bisect/failed_night.hpp"
#include "jobs/bisect/workshop.hpp"

namespace heapsoak::bisect {

// Soaks both ends, for longer and longer, until the bad one has a fault that the good one lacks. Then the
// bisection has that fault, its strands and the ends' steps; otherwise its outcome says why not. `adopt` is
// given each soak that could stand for the bad end. Throws an Error if the bad end cannot run.
void learn_fault(Workshop& workshop, const Plan& read, const BisectOptions& options, const FailedNight& night,
                 Bisection& bisection, const std::function<void(const Soaked&)>& adopt);

}  // namespace heapsoak::bisect
