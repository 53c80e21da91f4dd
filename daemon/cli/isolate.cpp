#include "jobs/isolate.hpp"

#include "cli/command_flags.hpp"
#include "cli/deliver.hpp"
#include "cli/plan_flags.hpp"
#include "cli/push_flags.hpp"
#include "cli/signals.hpp"

namespace heapsoak::cli {
namespace {

ExitStatus isolate_workloads(const Arguments& arguments) {
  const std::optional<PushTarget> gateway = push_target_from(arguments);
  IsolateOptions options;
  options.time = arguments.parsed("--duration", parse_run_length).value_or(options.time);
  options.destination.out = arguments.text("--out");
  const Plan read = plan_of_either(arguments);
  const Plan plan = plan_for_reruns(read, arguments, {});
  options.soak_time = read.duration;
  if (arguments.has("--listen") && plan.listen)
    options.warnings.emplace_back("--listen has no effect: isolate serves no metrics.");
  if (arguments.has("--allocators") && plan.allocators.size() > 1)
    options.warnings.emplace_back(
        "isolate uses only the first allocator, since a leak is the same under each.");
  const IsolateOutcome outcome = run_isolation(plan, options, requests_from_signals());
  const isolate::IsolateResult result = isolate::judge_isolations(outcome.run, outcome.isolations);
  const ExitStatus status = deliver(result, outcome.folder, &plan);
  if (!outcome.not_stored_because.empty()) fail("{}", outcome.not_stored_because);
  if (gateway) push(*gateway, result.run);
  return status;
}

}  // namespace

Command isolate_command() {
  return {
      "isolate", "Find the request, load or input that makes it grow, and write a reproducer",
      rerun_options({{"--duration", "The time for everything; by default 5m"},
                     {"--allocators",
                      "The allocator to run it under; by default the first, or the one that it has now"},
                     {"--checks", ""}},
                    {}),
      "A server:   heapsoak isolate --load './requests.sh {port}' -- ./server --port {port}\n"
      "A workload: heapsoak isolate soak.yaml --workloads codec\n"
      "Exit status: 0 it passes; 1 it grows or fails, whether or not a cause was found; 2 could not run; 3 not known.",
      isolate_workloads};
}

}  // namespace heapsoak::cli
