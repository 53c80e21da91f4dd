#include "jobs/soak.hpp"

#include "base/error.hpp"
#include "base/inherited.hpp"
#include "config/kinds/host.hpp"
#include "config/phases.hpp"
#include "config/read_plan.hpp"
#include "experiments/gate/keep_build.hpp"
#include "jobs/gate.hpp"
#include "jobs/resume.hpp"
#include "store/job_time.hpp"
#include "supervisor/kinds/command.hpp"
#include "supervisor/serve/reloader.hpp"

namespace heapsoak {
namespace {

struct Observers {
  const std::vector<SoakObserver*>& all;

  ~Observers() { tell(&SoakObserver::ended); }
  void tell(auto event, auto&&... news) const {
    for (SoakObserver* observer : all) (observer->*event)(news...);
  }
};

bool only_watches(const Plan& plan) {
  return (!plan.workloads.empty() || plan.finds_services) &&
         std::ranges::all_of(plan.workloads,
                             [](const WorkloadPlan& each) { return each.traits.is_only_watched; });
}

// Another shard may have the cells that can.
bool no_cell_can_run(const RunRecord& run) {
  const auto is_of_unable_cell = [](const ProcessRecord& process) { return is_unable(process.state); };
  return !run.plan->shard && !run.processes.empty() && std::ranges::all_of(run.processes, is_of_unable_cell);
}

void refuse_if_no_cell_can_run(Job& job) {
  if (!no_cell_can_run(job.run)) return;
  const CellRecord first = cells_of(job.run).front();
  if (job.run.elapsed_earlier == Duration{}) job.destination.withdraw(*job.folder, job.run);
  fail("no cell can run. {} on {}: the program {}. Give --allocators the one that it has by itself",
       first.workload.name, first.allocator.name, first.process.state.end->cause);
}

void soak_to_the_end(Job& job, const SoakOptions& options, const Observers& observers) {
  RunRecord& run = job.run;
  const bool serving = run.plan->serving;
  // A pull request's check of budgets is not meant to be a baseline.
  const bool keeps_inputs =
      options.destination.history || run.plan->checks.trend || run.plan->checks.regression;
  if (!serving && options.keeps_build) gate::keep_build(run, job.folder->path(), keeps_inputs);
  SoakContext context{job.loop, run, job.begin_storing(only_watches(*run.plan) ? "Watching" : "Soaking"),
                      job.launcher, job.folder->path() / "logs"};
  // A daemon's prepared workloads come and go.
  Soak soak(context, serving ? std::exchange(job.prepared, {}) : job.prepared);
  const auto on_request = [&](Request request, const Callback& act) {
    job.loop.on_request(job.requests, request, [&observers, request, act] {
      observers.tell(&SoakObserver::requested, request);
      act();
    });
  };
  const auto plan_again = [&] {
    Plan plan = options.read_plan_again();
    raise_descriptor_limit(descriptors_needed(plan, most_processes_at_once(plan, run.machine.cores)));
    check_for_soak(plan);
    return plan;
  };
  Reloader reloader(context, soak, plan_again, [&] { observers.tell(&SoakObserver::reloaded); });
  on_request(Request::stop, [&] { soak.interrupt(); });
  if (serving) on_request(Request::reload, [&] { reloader.request(); });
  context.process_ended = [&, reconcile = context.process_ended] {
    reconcile();
    if (run.state == RunState::running && (serving ? no_cell_can_run(run) : failed_start_in(run) != nullptr))
      soak.interrupt();
  };
  observers.tell(&SoakObserver::started, soak, run);
  soak.run([&] { observers.tell(&SoakObserver::each_second); });
}

}  // namespace

JobOutcome run_soak(const Plan& given, const SoakOptions& options, const JobRequests& requests) {
  const Plan plan = with_services(given);
  if (!plan.serving && !plan.duration && !plan.calls && !only_watches(plan)) {
    fail(
        "{}: the run has no end: set `duration` or `calls`, pass --duration or --calls, or use `heapsoak serve`",
        plan.config_file.string());
  }
  check_for_soak(given);
  Job job(plan, options, requests, LaunchStyle::soak);
  const bool has_budget =
      std::ranges::any_of(plan.workloads, [](const WorkloadPlan& each) { return !each.budget.empty(); });
  if (!plan.checks.trend && !plan.checks.regression && !has_budget && !plan.workloads.empty())
    job.run.warnings.emplace_back("Only budgets are checked, and no workload has one.");
  gate::Gate gate = choose_baselines(options.baseline, plan, job.destination.resumed());
  {
    const Observers observers{options.observers};
    observers.tell(&SoakObserver::planned, job.loop, plan);
    job.prepare(most_processes_at_once(plan, job.run.machine.cores));
    if (take_over(job.folder->path(), job.prepared, job.run)) soak_to_the_end(job, options, observers);
  }
  JobOutcome outcome = job.finish();
  if (const ProcessEnd* end = failed_start_in(job.run)) {
    if (job.run.elapsed_earlier == Duration{}) job.destination.withdraw(*job.folder, job.run);
    fail("exec: workload '{}': {}", plan.workloads.front().name, describe(*end));
  }
  refuse_if_no_cell_can_run(job);
  if (outcome.not_stored_because.empty() && outcome.run.state == RunState::completed && !outcome.run.gate) {
    const Duration start = monotonic_now();
    const bool has_baseline = gate.has_baseline;
    run_gate(outcome, std::move(gate), job, options.reruns_for_time);
    if (has_baseline) note_further_time(outcome.folder, outcome.run, monotonic_now() - start);
  }
  return outcome;
}

}  // namespace heapsoak
