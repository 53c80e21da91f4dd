#include "jobs/explain.hpp"

#include "cli/command_flags.hpp"
#include "cli/deliver.hpp"
#include "cli/plan_flags.hpp"
#include "cli/push_flags.hpp"
#include "cli/signals.hpp"

namespace heapsoak::cli {
namespace {

ExitStatus explain_cells(const Arguments& arguments) {
  const std::optional<PushTarget> gateway = push_target_from(arguments);
  ExplainOptions options;
  options.time = arguments.parsed("--duration", parse_run_length).value_or(options.time);
  options.destination.out = arguments.text("--out");
  const Plan read = plan_of_either(arguments);
  Plan plan = plan_for_reruns(read, arguments, {});
  plan.keep_first_allocator([&](const WorkloadPlan& workload) {
    return read.allocators.empty() && !arguments.has("--allocators") &&
           std::ranges::find(read.workloads, workload.name, &WorkloadPlan::name)->allocators.empty();
  });
  if (arguments.has("--listen") && plan.listen)
    options.warnings.emplace_back("--listen has no effect: explain serves no metrics.");
  const ExplainOutcome outcome = run_explanation(plan, options, requests_from_signals());
  const explain::ExplainResult result = explain::judge_explanations(outcome.run, outcome.explanations);
  const ExitStatus status = deliver(result, outcome.folder, &plan);
  if (!outcome.not_stored_because.empty()) fail("{}", outcome.not_stored_because);
  if (gateway) push(*gateway, result.run);
  return status;
}

}  // namespace

Command explain_command() {
  return {
      "explain", "Name the line behind a leak or fragmentation, in a second and slower run",
      rerun_options(
          {{"--duration", "The time for everything; by default 5m"},
           {"--allocators",
            "The allocators to explain it under; by default the config's, or the one that it has now"}},
          {}),
      "A program:  heapsoak explain --load 'wrk -d 1m http://127.0.0.1:{port}/' -- ./server --port {port}\n"
      "A workload: heapsoak explain soak.yaml --workloads codec --allocators glibc\n"
      "Exit status: 0 pass, 1 fail, 2 could not run, 3 inconclusive or interrupted.",
      explain_cells};
}

}  // namespace heapsoak::cli
