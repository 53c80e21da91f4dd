#include "jobs/isolate.hpp"

#include <fmt/format.h>

#include "analysis/isolated.hpp"
#include "analysis/judge.hpp"
#include "config/read_plan.hpp"
#include "experiments/isolate/cell_isolator.hpp"
#include "jobs/restarts.hpp"
#include "jobs/soak.hpp"
#include "store/isolation_store.hpp"
#include "store/job_time.hpp"

namespace heapsoak {
namespace {

constexpr double share_to_show_growth = 0.2;
constexpr double share_to_settle_doubt = 0.4;

bool lacks_steps(const WorkloadPlan& workload) {
  return !workload.traits.has_load && (workload.input_files.empty() || !workload.traits.is_reloadable);
}

Plan plan_for_isolating(Plan plan, std::vector<std::string>& warnings) {
  constexpr std::string_view lack = "is neither a program with a load nor a module with inputs";
  leave_out_watched(plan, warnings);
  if (std::ranges::all_of(plan.workloads, lacks_steps)) {
    const WorkloadPlan& first = plan.workloads.front();
    fail("{}: there is nothing to isolate: workload '{}' {}", first.where, first.name, lack);
  }
  for (WorkloadPlan& workload : plan.workloads) {
    if (lacks_steps(workload))
      warnings.push_back(fmt::format("{} {}, and is left out.", workload.name, lack));
    workload.reload_calls.reset();
    workload.reload_interval.reset();
    workload.variant_of.clear();
  }
  std::erase_if(plan.workloads, lacks_steps);
  plan.keep_first_allocator([](const WorkloadPlan&) { return true; });
  plan.checks = {.budget = false};
  return plan;
}

}  // namespace

IsolateOutcome run_isolation(const Plan& asked, const IsolateOptions& options, const JobRequests& requests) {
  const Duration end = monotonic_now() + options.time;
  SoakOptions soak_options{options};
  soak_options.keeps_build = false;
  soak_options.job = JobKind::isolate;
  Plan plan = plan_for_isolating(asked, soak_options.warnings);
  plan.duration = std::max<Duration>(from_seconds(share_to_show_growth * to_seconds(options.time)),
                                     std::chrono::milliseconds(1));
  plan.duration = std::min(*plan.duration, options.soak_time.value_or(Duration::max()));
  plan.longest_duration =
      std::max(*plan.duration, from_seconds(share_to_settle_doubt * to_seconds(options.time)));
  plan.seeks_growth = true;
  plan.duration_is_default = true;
  warn_of_restarts(plan, "isolate");
  IsolateOutcome outcome{run_soak(plan, soak_options, requests), {}};

  const RunFolder folder(outcome.folder.string(), true, outcome.run.started_at);
  const RunResult soaked = judge_run(outcome.run);
  PlanFacts facts;
  const PreparedWorkloads prepared = prepare_workloads(plan, facts);
  for (auto cell = soaked.cells.begin(); cell != soaked.cells.end(); ++cell) {
    const std::string& name = cell->record.workload.name;
    if (std::ranges::count(outcome.isolations, name, &isolate::Isolation::workload) > 0) continue;
    const Duration now = monotonic_now();
    const Duration time = (end - now) / std::max<std::int64_t>(1, std::count_if(cell, soaked.cells.end(),
                                                                                isolate::is_worth_searching));
    // The record has its secrets masked.
    const WorkloadPlan& workload = *std::ranges::find(plan.workloads, name, &WorkloadPlan::name);
    const AllocatorPlan& allocator =
        *std::ranges::find(plan.allocators_of(workload), cell->record.allocator.name, &AllocatorPlan::name);
    const isolate::Isolation& isolation = outcome.isolations.emplace_back(
        isolate::isolate_cell({{plan, options.private_folder, outcome.run.clock},
                               prepared,
                               requests,
                               folder.path(),
                               workload,
                               allocator,
                               *cell,
                               now + time}));
    try {
      isolate::write_isolation(folder.path(), isolation);
    } catch (const Error& error) {
      outcome.not_stored_because = error.what();
    }
  }
  note_further_time(folder.path(), outcome.run, monotonic_now() - (end - options.time) - outcome.run.elapsed);
  return outcome;
}

}  // namespace heapsoak
