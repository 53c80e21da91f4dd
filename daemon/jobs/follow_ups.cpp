#include "jobs/follow_ups.hpp"

#include <fmt/format.h>

#include "config/read_plan.hpp"
#include "store/job_time.hpp"

namespace heapsoak {

void keep_workloads_for(std::string_view job, Plan& plan, std::vector<std::string>& warnings,
                        std::string (*lack_of)(const WorkloadPlan&)) {
  leave_out_watched(plan, warnings);
  const auto is_left_out = [&](const WorkloadPlan& each) { return !lack_of(each).empty(); };
  if (std::ranges::all_of(plan.workloads, is_left_out)) {
    const WorkloadPlan& first = plan.workloads.front();
    fail("{}there is nothing to {}: workload '{}' {}", plan.config_file.empty() ? "" : first.where + ": ",
         job, first.name, lack_of(first));
  }
  for (WorkloadPlan& workload : plan.workloads) {
    if (is_left_out(workload))
      warnings.push_back(fmt::format("{} {}, and is left out.", workload.name, lack_of(workload)));
    workload.reload_calls.reset();
    workload.reload_interval.reset();
  }
  std::erase_if(plan.workloads, is_left_out);
}

JobOutcome soak_and_follow_up(const Plan& plan, SoakOptions options, const JobRequests& requests,
                              Duration start, const std::function<Callback(const FollowUp&)>& follow_up) {
  options.keeps_build = false;
  JobOutcome outcome = run_soak(plan, options, requests);
  const RunFolder folder(outcome.folder.string(), true, outcome.run.started_at);
  const RunResult soaked = judge_run(outcome.run);
  PlanFacts facts;
  const PreparedWorkloads prepared = prepare_workloads(plan, facts);
  for (std::span<const CellResult> cells = soaked.cells; !cells.empty(); cells = cells.subspan(1)) {
    const CellRecord& record = cells.front().record;
    const WorkloadPlan& workload =
        *std::ranges::find(plan.workloads, record.workload.name, &WorkloadPlan::name);
    const AllocatorPlan& allocator =
        *std::ranges::find(plan.allocators_of(workload), record.allocator.name, &AllocatorPlan::name);
    const Callback store = follow_up({{plan, options.private_folder, outcome.run.clock},
                                      prepared,
                                      folder.path(),
                                      workload,
                                      allocator,
                                      cells});
    try {
      store();
    } catch (const Error& error) {
      outcome.not_stored_because = error.what();
    }
  }
  note_further_time(folder.path(), outcome.run, monotonic_now() - start - outcome.run.elapsed);
  return outcome;
}

}  // namespace heapsoak
