#pragma once

#include "jobs/job.hpp"
#include "record/explanation.hpp"

namespace heapsoak {

struct ExplainOptions : JobOptions {
  Duration time = std::chrono::minutes(5);  // for everything
};

// Its run is the first soak.
struct ExplainOutcome : JobOutcome {
  explain::Explanations explanations;
};

// Soaks the plan for a part of the time, and then runs each cell again to name its lines. Throws an Error if
// it has nothing to explain, or cannot run.
ExplainOutcome run_explanation(const Plan& plan, const ExplainOptions& options, const JobRequests& requests);

}  // namespace heapsoak
