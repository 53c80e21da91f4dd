#pragma once

#include "config/plan.hpp"

namespace heapsoak {

// How the cores are shared between free cells that run flat out, and the rounds.
struct RunPhase {
  std::size_t free_cells = 0;  // the next so many of them
  unsigned jobs_for_rounds = 0;
  double share_of_time = 1;
};

unsigned cores_wanted(const Plan& plan, unsigned cores, const WorkloadPlan& workload);

// One phase if all fit at once, or if the run has no end. Otherwise the free cells go in batches, with the
// rounds last, and every process gets about the same time. `free_threads` has each free cell's threads.
std::vector<RunPhase> plan_phases(const Plan& plan, unsigned cores, const std::vector<unsigned>& free_threads,
                                  std::size_t processes_in_rounds);

// The cells, twins and young copies that are alive together in a soak's fullest phase.
std::size_t most_processes_at_once(const Plan& plan, unsigned cores);

}  // namespace heapsoak
