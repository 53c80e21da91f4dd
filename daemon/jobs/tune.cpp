#include "jobs/tune.hpp"

#include <fmt/format.h>

#include "analysis/judge.hpp"
#include "analysis/tune/evidence.hpp"
#include "base/log.hpp"
#include "config/read_plan.hpp"
#include "experiments/tune/workload_tuner.hpp"
#include "jobs/restarts.hpp"
#include "jobs/soak.hpp"
#include "store/job_time.hpp"
#include "store/schema.hpp"
#include "store/tuning_store.hpp"

namespace heapsoak {
namespace {

constexpr double share_for_first_soak = 0.12;
// A short soak can take a start for a leak, and one that does leak has no other use for the time.
constexpr double share_for_second_soak = 0.35;

Plan plan_for_tuning(Plan plan, tune::Goal goal, std::vector<std::string>& warnings) {
  leave_out_watched(plan, warnings);
  // Nothing can be preloaded into such an image, but its peak can still be found.
  const auto has_builds = [&](const WorkloadPlan& each) {
    return each.has_own_builds() || (each.traits.is_read_from_outside && goal != tune::Goal::peak);
  };
  if (std::ranges::all_of(plan.workloads, has_builds)) {
    fail("{}: there is nothing to tune: workload '{}' has its allocator built in. {}",
         plan.workloads.front().where, plan.workloads.front().name,
         plan.workloads.front().has_own_builds() ? "`heapsoak compare` ranks its builds"
                                                 : "`--goal peak` finds its limit");
  }
  for (WorkloadPlan& workload : plan.workloads) {
    if (has_builds(workload))
      warnings.push_back(fmt::format("{} has its allocator built in, and is left out.", workload.name));
    workload.reload_calls.reset();
    workload.reload_interval.reset();
    workload.variant_of.clear();
  }
  std::erase_if(plan.workloads, has_builds);
  plan.checks = {.budget = false};
  return plan;
}

// So that a mistake in any of them shows before the time is spent. The soak tries the first one itself.
void try_other_allocators(Plan plan, const JobOptions& options, const JobRequests& requests,
                          std::vector<std::string>& warnings) {
  if (plan.allocators.empty()) return;
  plan.allocators.erase(plan.allocators.begin());
  plan.workloads.clear();
  PlanFacts facts;
  EventLoop loop;
  loop.completes(requests, [&] {
    run_preflight(loop, {plan, options.private_folder}, {}, Strictness::refusal, facts, warnings);
  });
}

JobOutcome soak_as_it_stands(Plan plan, SoakOptions options, Duration time, tune::Goal goal,
                             const JobRequests& requests) {
  plan.keep_first_allocator([](const WorkloadPlan&) { return true; });
  plan.duration =
      std::max<Duration>(from_seconds(share_for_first_soak * to_seconds(time)), std::chrono::milliseconds(1));
  plan.duration_is_default = true;
  JobOutcome first = run_soak(plan, options, requests);
  const auto may_be_starting = [&](const CellResult& cell) {
    const ProcessState& state = cell.record.process.state;
    const bool was_cut_short = state.end && state.end->kind == EndKind::finished &&
                               !has_exited_by_itself(state) && plan.calls != state.latest.calls();
    return was_cut_short && std::ranges::any_of(cell.findings, [&](const Finding& each) {
             return tune::is_leak(each) && tune::blocks_tuning(each, goal);
           });
  };
  if (first.run.state != RunState::completed ||
      std::ranges::none_of(judge_run(first.run).cells, may_be_starting))
    return first;
  log::info("It seems to leak. A longer soak will tell whether that was only its start.");
  fs::remove(first.folder / schema::file_name);
  options.destination.out = first.folder;
  plan.duration = from_seconds(share_for_second_soak * to_seconds(time));
  return run_soak(plan, options, requests);
}

}  // namespace

TuneOutcome run_tuning(const Plan& asked, const TuneOptions& options, const JobRequests& requests) {
  const Duration end = monotonic_now() + options.time;
  SoakOptions soak_options{options};
  soak_options.keeps_build = false;
  soak_options.job = JobKind::tune;
  const Plan plan = plan_for_tuning(asked, options.aim.goal, soak_options.warnings);
  RunFolder::check(options.destination.out, false);
  warn_of_restarts(plan, "tune");
  try_other_allocators(plan, options, requests, soak_options.warnings);
  TuneOutcome outcome{soak_as_it_stands(plan, soak_options, options.time, options.aim.goal, requests), {}};

  const RunFolder folder(outcome.folder.string(), true, outcome.run.started_at);
  const RunResult evidence = judge_run(outcome.run);
  PlanFacts facts;
  const PreparedWorkloads prepared = prepare_workloads(plan, facts);
  experiments::Runner runner({plan, options.private_folder, outcome.run.clock}, prepared, requests,
                             folder.path());
  // A disk that is full for a time loses nothing, since each writing has all of the trials.
  std::string not_stored_because;
  const auto store = [&](const tune::Tuning& tuning) {
    try {
      tune::write_tuning(folder.path(), tuning);
      not_stored_because.clear();
    } catch (const Error& error) {
      not_stored_because = error.what();
    }
  };
  for (const CellResult& cell : evidence.cells)
    store(tune::untried(cell.record.workload, runner.launcher(), options.aim));
  for (const CellResult& cell : evidence.cells) {
    const Duration time =
        (end - monotonic_now()) / static_cast<std::int64_t>(evidence.cells.size() - outcome.tunings.size());
    const WorkloadPlan& workload = runner.prepared(cell.record.workload).workload();
    store(
        outcome.tunings.emplace_back(tune::tune_workload(runner, workload, options.aim, cell, time, store)));
    if (!not_stored_because.empty()) outcome.not_stored_because = not_stored_because;
  }
  if (outcome.not_stored_because.empty()) outcome.tunings = tune::read_tunings(folder.path());
  note_further_time(folder.path(), outcome.run, monotonic_now() - (end - options.time) - outcome.run.elapsed);
  return outcome;
}

}  // namespace heapsoak
