#include "supervisor/phases.hpp"

#include <algorithm>
#include <cmath>

namespace heapsoak {

unsigned cores_wanted(const RunRecord& run, const WorkloadPlan& workload) {
  if (!workload.command) return workload.threads;
  if (workload.command->must_run_alone()) return std::max(run.machine.cores, run.plan.jobs);
  return workload.command->load.empty() ? 1 : 2;
}

std::vector<Phase> plan_phases(const Plan& plan, unsigned cores, const std::vector<unsigned>& free_threads,
                               std::size_t processes_in_rounds) {
  std::vector<Phase> phases;
  unsigned threads = 0;
  for (const unsigned more : free_threads) {
    const bool fits = !phases.empty() && phases.back().free_cells < plan.jobs &&
                      threads + more <= std::max(cores, plan.jobs);
    if (phases.empty() || (!fits && !plan.serving)) {
      phases.emplace_back();
      threads = 0;
    }
    ++phases.back().free_cells;
    threads += more;
  }
  if (processes_in_rounds > 0) {
    if (phases.size() == 1 && (threads < plan.jobs || plan.serving)) {
      phases.back().jobs_for_rounds = threads < plan.jobs ? plan.jobs - threads : 1;
    } else {
      phases.push_back({0, plan.jobs, std::ceil(static_cast<double>(processes_in_rounds) / plan.jobs)});
    }
  }
  double total = 0;
  for (const Phase& phase : phases) total += phase.share_of_time;
  for (Phase& phase : phases) phase.share_of_time /= total;
  return phases;
}

}  // namespace heapsoak
