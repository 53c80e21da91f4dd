#include "jobs/isolate.hpp"

#include "analysis/isolated.hpp"
#include "experiments/isolate/cell_isolator.hpp"
#include "jobs/follow_ups.hpp"
#include "jobs/restarts.hpp"
#include "store/isolation_store.hpp"

namespace heapsoak {
namespace {

constexpr double share_to_show_growth = 0.2;
constexpr double share_to_settle_doubt = 0.4;

std::string why_without_steps(const WorkloadPlan& workload) {
  const bool has_steps =
      workload.traits.has_load || (!workload.input_files.empty() && workload.traits.is_reloadable);
  return has_steps ? "" : "is neither a program with a load nor a module with inputs";
}

Plan plan_for_isolating(Plan plan, const IsolateOptions& options, std::vector<std::string>& warnings) {
  keep_workloads_for("isolate", plan, warnings, why_without_steps);
  for (WorkloadPlan& workload : plan.workloads) workload.variant_of.clear();
  plan.keep_first_allocator([](const WorkloadPlan&) { return true; });
  plan.checks = {.budget = false};
  plan.duration = std::max<Duration>(from_seconds(share_to_show_growth * to_seconds(options.time)),
                                     std::chrono::milliseconds(1));
  plan.duration = std::min(*plan.duration, options.soak_time.value_or(Duration::max()));
  plan.longest_duration =
      std::max(*plan.duration, from_seconds(share_to_settle_doubt * to_seconds(options.time)));
  plan.seeks_growth = true;
  plan.duration_is_default = true;
  return plan;
}

}  // namespace

IsolateOutcome run_isolation(const Plan& asked, const IsolateOptions& options, const JobRequests& requests) {
  const Duration start = monotonic_now();
  SoakOptions soak_options{options};
  soak_options.job = JobKind::isolate;
  const Plan plan = plan_for_isolating(asked, options, soak_options.warnings);
  warn_of_restarts(plan, "isolate");

  isolate::Isolations isolations;
  const auto isolate_next = [&](const FollowUp& next) -> Callback {
    if (std::ranges::count(isolations, next.workload.name, &isolate::Isolation::workload) > 0) return [] {};
    const Duration now = monotonic_now();
    const Duration time =
        (start + options.time - now) /
        std::max<std::int64_t>(1, std::ranges::count_if(next.cells, isolate::is_worth_searching));
    isolations.push_back(
        isolate::isolate_cell({next.launcher, next.prepared, requests, next.folder, next.workload,
                               next.allocator, next.cells.front(), now + time}));
    return [&, folder = next.folder] { isolate::write_isolation(folder, isolations.back()); };
  };
  return {soak_and_follow_up(plan, soak_options, requests, start, isolate_next), std::move(isolations)};
}

}  // namespace heapsoak
