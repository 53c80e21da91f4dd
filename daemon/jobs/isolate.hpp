#pragma once

#include "jobs/job.hpp"
#include "record/isolation.hpp"

namespace heapsoak {

struct IsolateOptions : JobOptions {
  Duration time = std::chrono::minutes(5);  // for everything
  std::optional<Duration> soak_time;        // that is known to be enough to show the growth
};

// Its run is the soak, under one allocator.
struct IsolateOutcome : JobOutcome {
  isolate::Isolations isolations;
};

// Soaks the plan for a part of the time, and then searches the work of each workload that grows. Throws an
// Error if no workload has a load or inputs, or if it cannot run.
IsolateOutcome run_isolation(const Plan& plan, const IsolateOptions& options, const JobRequests& requests);

}  // namespace heapsoak
