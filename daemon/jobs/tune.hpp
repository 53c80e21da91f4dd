#pragma once

#include "jobs/job.hpp"
#include "record/tuning.hpp"

namespace heapsoak {

struct TuneOptions : JobOptions {
  tune::Aim aim;
  Duration time = std::chrono::minutes(10);  // for everything
};

// Its run is the first soak, under the baseline alone.
struct TuneOutcome : JobOutcome {
  tune::Tunings tunings;
};

// Searches the plan's allocators and their settings for each workload. The first allocator is the baseline,
// and the plan's calls are the most that a trial makes. Throws an Error if it has nothing to tune, or cannot
// run.
TuneOutcome run_tuning(const Plan& plan, const TuneOptions& options, const JobRequests& requests);

}  // namespace heapsoak
