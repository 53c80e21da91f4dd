#include "jobs/explain.hpp"

#include "experiments/explain/cell_explainer.hpp"
#include "jobs/follow_ups.hpp"
#include "jobs/restarts.hpp"
#include "store/explanation_store.hpp"

namespace heapsoak {
namespace {

constexpr double share_for_soak = 0.33;

std::string why_unexplained(const WorkloadPlan& workload) {
  if (workload.has_own_builds()) return "has its allocator built in, where no census can be taken";
  return workload.makes_laps() ? "is a trace, which has no stacks" : "";
}

}  // namespace

ExplainOutcome run_explanation(const Plan& asked, const ExplainOptions& options,
                               const JobRequests& requests) {
  const Duration start = monotonic_now();
  SoakOptions soak_options{options};
  soak_options.job = JobKind::explain;
  Plan plan = asked;
  keep_workloads_for("explain", plan, soak_options.warnings, why_unexplained);
  plan.duration = std::max<Duration>(from_seconds(share_for_soak * to_seconds(options.time)),
                                     std::chrono::milliseconds(1));
  plan.duration_is_default = true;
  warn_of_restarts(plan, "explain");

  explain::Explanations explanations;
  const auto explain_next = [&](const FollowUp& next) -> Callback {
    experiments::Runner runner(next.launcher, next.prepared, requests, next.folder);
    const Duration time = (start + options.time - monotonic_now()) / std::ssize(next.cells);
    explanations.push_back(
        explain::explain_cell(runner, next.workload, next.allocator, next.cells.front(), time));
    return [&, folder = next.folder] { explain::write_explanation(folder, explanations.back()); };
  };
  return {soak_and_follow_up(plan, soak_options, requests, start, explain_next), std::move(explanations)};
}

}  // namespace heapsoak
