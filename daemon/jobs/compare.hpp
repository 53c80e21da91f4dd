#pragma once

#include "jobs/job.hpp"
#include "record/timings.hpp"
#include "record/tuning.hpp"

namespace heapsoak {

struct CompareOptions : JobOptions {
  bool keeps_length = false;  // the plan's length is meant for this comparison, and not for a soak
};

struct CompareOutcome : JobOutcome {
  compare::Timings timings;
  tune::Tunings commands;
};

// Times the plan's cells against each other. Throws an Error if it cannot run.
CompareOutcome run_comparison(const Plan& plan, const CompareOptions& options, const JobRequests& requests);

}  // namespace heapsoak
