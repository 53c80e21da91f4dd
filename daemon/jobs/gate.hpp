#pragma once

#include "jobs/job.hpp"

namespace heapsoak {

// Holds the run that `job` has stored against its baselines: makes the reruns that this needs, gives the run
// its gate, and stores that. A request to stop leaves it without one.
void run_gate(JobOutcome& soaked, gate::Gate gate, const Job& job, bool reruns_for_time);

}  // namespace heapsoak
