#include "jobs/tune.hpp"

#include "base/text.hpp"
#include "cli/command_flags.hpp"
#include "cli/deliver.hpp"
#include "cli/plan_flags.hpp"
#include "cli/push_flags.hpp"
#include "cli/signals.hpp"
#include "supervisor/kinds/handler.hpp"

namespace heapsoak::cli {
namespace {

tune::Goal parse_goal(const std::string& text) {
  if (text != "memory" && text != "time") fail("'{}' is neither memory nor time", text);
  return text == "time" ? tune::Goal::time : tune::Goal::memory;
}

std::optional<std::string> first_named_allocator(const Arguments& arguments, const Plan& plan) {
  const std::optional<std::string> list = arguments.text("--allocators");
  if (arguments.has("--from") || !list) return arguments.text("--from");
  // A name may itself hold a comma.
  const bool is_one_name =
      std::ranges::find(plan.allocators, *list, &AllocatorPlan::name) != plan.allocators.end();
  return is_one_name ? *list : std::string(trim(list->substr(0, list->find(','))));
}

Plan plan_to_tune(const Arguments& arguments) {
  const Plan read = plan_of_either(arguments);
  const std::optional<std::string> first = first_named_allocator(arguments, read);
  Plan plan = apply_flags(read, arguments, {.first_allocator = first});
  // --duration is for the whole search, so the config's calls still bound a trial.
  if (!plan.calls) plan.calls = read.calls;
  const KnownAllocator* linked =
      plan.workloads.size() == 1 ? handler_of(plan.workloads.front())->linked_allocator() : nullptr;
  if (first || !read.allocators.empty() || linked == nullptr) return plan;
  std::ranges::stable_partition(plan.allocators,
                                [&](const AllocatorPlan& each) { return each.base == linked->name; });
  return plan;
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
  const Plan plan = plan_to_tune(arguments);
  if (arguments.has("--listen") && plan.listen)
    options.warnings.emplace_back("--listen has no effect: tune serves no metrics.");
  const TuneOutcome outcome = run_tuning(plan, options, requests_from_signals());
  const tune::TuneResult result = tune::judge_tunings(outcome.run, outcome.tunings);
  const ExitStatus status = deliver(result, outcome.folder);
  if (!outcome.not_stored_because.empty()) fail("{}", outcome.not_stored_because);
  if (gateway) push(*gateway, result.run);
  return status;
}

std::vector<Option> tune_options() {
  const std::map<std::string, std::string> own_help{
      {"--duration", "The time for everything; by default 10m"},
      {"--calls", "The most calls that a trial makes; by default the config's"},
      {"--allocators", "The allocators to try. The first is the one that it has now"},
      {"--listen", "tune serves no metrics"}};
  std::vector<Option> options;
  for (Option& option : soak_options()) {
    if (option.name == "--shard" || option.name == "--checks" || option.name == "--resume" ||
        option.name == "--allow-host")
      continue;
    if (own_help.contains(option.name)) option.help = own_help.at(option.name);
    options.push_back(std::move(option));
  }
  options.insert(
      options.begin() + 1,
      {{"--goal", "memory|time", "What to lower; by default memory"},
       {"--max-slowdown", "SHARE", "The time that less memory may cost; by default 5%"},
       {"--max-growth", "SHARE", "The memory that less time may cost; by default 10%"},
       {"--from", "ALLOCATOR",
        "The allocator that it has now; by default the first, or the one that the program links"}});
  std::ranges::move(push_options(), std::back_inserter(options));
  return with_command_options(options);
}

}  // namespace

Command tune_command() {
  return {
      "tune", "Find the allocator and settings to ship, and prove them in fresh runs", tune_options(),
      "A config's workloads: heapsoak tune soak.yaml\n"
      "A server:             heapsoak tune --load 'ab -n 20000 http://127.0.0.1:{port}/' -- ./server --port {port}\n"
      "Exit status: 0 it has an answer, which may be to change nothing; 1 the workload leaks or fails as it stands;\n"
      "2 could not run; 3 too short to tell, or interrupted.",
      tune_workloads};
}

}  // namespace heapsoak::cli
