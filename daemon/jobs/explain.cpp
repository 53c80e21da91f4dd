#include "jobs/explain.hpp"

#include <fmt/format.h>

#include "analysis/judge.hpp"
#include "config/read_plan.hpp"
#include "experiments/explain/cell_explainer.hpp"
#include "jobs/restarts.hpp"
#include "jobs/soak.hpp"
#include "store/explanation_store.hpp"
#include "store/job_time.hpp"

namespace heapsoak {
namespace {

constexpr double share_for_soak = 0.33;

std::string why_unexplained(const WorkloadPlan& workload) {
  if (workload.has_own_builds()) return "has its allocator built in, where no census can be taken";
  return workload.makes_laps() ? "is a trace, which has no stacks" : "";
}

Plan plan_for_explaining(Plan plan, std::vector<std::string>& warnings) {
  leave_out_watched(plan, warnings);
  const auto is_left_out = [](const WorkloadPlan& each) { return !why_unexplained(each).empty(); };
  if (std::ranges::all_of(plan.workloads, is_left_out)) {
    const WorkloadPlan& first = plan.workloads.front();
    fail("{}: there is nothing to explain: workload '{}' {}", first.where, first.name,
         why_unexplained(first));
  }
  for (WorkloadPlan& workload : plan.workloads) {
    if (is_left_out(workload))
      warnings.push_back(fmt::format("{} {}, and is left out.", workload.name, why_unexplained(workload)));
    workload.reload_calls.reset();
    workload.reload_interval.reset();
  }
  std::erase_if(plan.workloads, is_left_out);
  return plan;
}

}  // namespace

ExplainOutcome run_explanation(const Plan& asked, const ExplainOptions& options,
                               const JobRequests& requests) {
  const Duration end = monotonic_now() + options.time;
  SoakOptions soak_options{options};
  soak_options.keeps_build = false;
  soak_options.job = JobKind::explain;
  Plan plan = plan_for_explaining(asked, soak_options.warnings);
  plan.duration = std::max<Duration>(from_seconds(share_for_soak * to_seconds(options.time)),
                                     std::chrono::milliseconds(1));
  plan.duration_is_default = true;
  warn_of_restarts(plan, "explain");
  ExplainOutcome outcome{run_soak(plan, soak_options, requests), {}};

  const RunFolder folder(outcome.folder.string(), true, outcome.run.started_at);
  const RunResult soaked = judge_run(outcome.run);
  PlanFacts facts;
  const PreparedWorkloads prepared = prepare_workloads(plan, facts);
  experiments::Runner runner({plan, options.private_folder, outcome.run.clock}, prepared, requests,
                             folder.path());
  for (const CellResult& cell : soaked.cells) {
    const Duration time = (end - monotonic_now()) /
                          static_cast<std::int64_t>(soaked.cells.size() - outcome.explanations.size());
    // The record's allocator has its secrets masked.
    const WorkloadPlan& workload =
        *std::ranges::find(plan.workloads, cell.record.workload.name, &WorkloadPlan::name);
    const AllocatorPlan& allocator =
        *std::ranges::find(plan.allocators_of(workload), cell.record.allocator.name, &AllocatorPlan::name);
    const explain::Explanation& explanation =
        outcome.explanations.emplace_back(explain::explain_cell(runner, workload, allocator, cell, time));
    try {
      explain::write_explanation(folder.path(), explanation);
    } catch (const Error& error) {
      outcome.not_stored_because = error.what();
    }
  }
  note_further_time(folder.path(), outcome.run, monotonic_now() - (end - options.time) - outcome.run.elapsed);
  return outcome;
}

}  // namespace heapsoak
