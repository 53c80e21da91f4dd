#include "config/phases.hpp"

#include <algorithm>
#include <cmath>

namespace heapsoak {

unsigned cores_wanted(const Plan& plan, unsigned cores, const WorkloadPlan& workload) {
  if (workload.traits.must_run_alone) return std::max(cores, plan.jobs);
  return workload.threads + (workload.traits.has_load ? 1 : 0);
}

std::vector<RunPhase> plan_phases(const Plan& plan, unsigned cores, const std::vector<unsigned>& free_threads,
                                  std::size_t processes_in_rounds) {
  std::vector<RunPhase> phases;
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
  for (const RunPhase& phase : phases) total += phase.share_of_time;
  for (RunPhase& phase : phases) phase.share_of_time /= total;
  return phases;
}

std::size_t most_processes_at_once(const Plan& plan, unsigned cores) {
  std::size_t in_rounds = 0;
  std::size_t paced = 0;
  std::size_t cells_with_calls = 0;
  std::vector<unsigned> flat_out;
  for (const WorkloadPlan& workload : plan.workloads) {
    const std::size_t cells = plan.allocators_of(workload).size();
    const std::size_t processes = cells + (workload.has_twin() ? 1 : 0);
    if (workload.has_calls()) cells_with_calls += cells;
    if (workload.schedule == Schedule::rounds) {
      in_rounds += processes;
    } else if (!workload.runs_flat_out()) {
      paced += processes;
    } else {
      flat_out.insert(flat_out.end(), processes, cores_wanted(plan, cores, workload));
    }
  }
  std::size_t fullest = 0;
  for (const RunPhase& phase : plan_phases(plan, cores, flat_out, in_rounds))
    fullest = std::max(fullest, phase.free_cells + (phase.jobs_for_rounds > 0 ? in_rounds : 0));
  return fullest + paced + std::min<std::size_t>(plan.jobs, cells_with_calls);
}

}  // namespace heapsoak
