#include "jobs/tune.hpp"

#include "base/text.hpp"
#include "cli/command_flags.hpp"
#include "cli/deliver.hpp"
#include "cli/plan_flags.hpp"
#include "cli/push_flags.hpp"
#include "cli/signals.hpp"

namespace heapsoak::cli {
namespace {

tune::Goal parse_goal(const std::string& text) {
  const auto* found = std::ranges::find(tune::goal_names, text);
  if (found == tune::goal_names.end()) fail("'{}' is none of memory, peak and time", text);
  return static_cast<tune::Goal>(found - tune::goal_names.begin());
}

std::optional<std::string> first_named_allocator(const Arguments& arguments, const Plan& plan) {
  const std::optional<std::string> list = arguments.text("--allocators");
  if (arguments.has("--from") || !list) return arguments.text("--from");
  // A name may itself hold a comma.
  const bool is_one_name =
      std::ranges::find(plan.allocators, *list, &AllocatorPlan::name) != plan.allocators.end();
  return is_one_name ? *list : std::string(trim(list->substr(0, list->find(','))));
}

ExitStatus tune_workloads(const Arguments& arguments) {
  const std::optional<PushTarget> gateway = push_target_from(arguments);
  TuneOptions options;
  tune::Aim& aim = options.aim;
  aim.goal = arguments.parsed("--goal", parse_goal).value_or(aim.goal);
  aim.max_slowdown = arguments.parsed("--max-slowdown", parse_percentage).value_or(aim.max_slowdown);
  aim.max_growth = arguments.parsed("--max-growth", parse_percentage).value_or(aim.max_growth);
  options.time = arguments.parsed("--duration", parse_run_length).value_or(options.time);
  options.destination.out = arguments.text("--out");
  const Plan read = plan_of_either(arguments);
  const Plan plan =
      plan_for_reruns(read, arguments, {.first_allocator = first_named_allocator(arguments, read)});
  if (arguments.has("--listen") && plan.listen)
    options.warnings.emplace_back("--listen has no effect: tune serves no metrics.");
  const TuneOutcome outcome = run_tuning(plan, options, requests_from_signals());
  const tune::TuneResult result = tune::judge_tunings(outcome.run, outcome.tunings);
  const ExitStatus status = deliver(result, outcome.folder, &plan);
  if (!outcome.not_stored_because.empty()) fail("{}", outcome.not_stored_because);
  if (gateway) push(*gateway, result.run);
  return status;
}

std::vector<Option> tune_options() {
  return rerun_options(
      {{"--duration", "The time for everything; by default 10m"},
       {"--allocators", "The allocators to try. The first is the one that it has now"},
       {"--checks", ""}},
      {{"--goal", "memory|peak|time", "What to lower; by default memory. The peak comes with a limit to set"},
       {"--max-slowdown", "SHARE", "The time that less memory may cost; by default 5%"},
       {"--max-growth", "SHARE", "The memory that less time may cost; by default 10%"},
       {"--from", "ALLOCATOR",
        "The allocator that it has now; by default the first, or the one that the program links"}});
}

}  // namespace

Command tune_command() {
  return {
      "tune", "Find the allocator and settings to ship, and prove them in fresh runs", tune_options(),
      "A config's workloads: heapsoak tune soak.yaml\n"
      "A server:             heapsoak tune --load 'ab -n 20000 http://127.0.0.1:{port}/' -- ./server --port {port}\n"
      "Exit status: 0 it has an answer, which may be to change nothing; 1 the workload leaks or fails as it stands;\n"
      "2 could not run; 3 too short or too noisy to tell, or interrupted.",
      tune_workloads};
}

}  // namespace heapsoak::cli
