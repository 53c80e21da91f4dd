#include "jobs/bisect.hpp"

#include "analysis/judge.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/command_flags.hpp"
#include "cli/deliver.hpp"
#include "cli/plan_flags.hpp"
#include "cli/signals.hpp"
#include "config/masking.hpp"
#include "config/read_plan.hpp"
#include "export/bisect/wording.hpp"
#include "export/kinds/run_again.hpp"
#include "supervisor/prepare/digest.hpp"

namespace heapsoak::cli {
namespace {

std::string question_in(const Plan& read, const Arguments& arguments) {
  Digest digest;
  digest.add(masked(read).config_text);
  for (const WorkloadPlan& workload : read.workloads)
    digest.add(workload.name).add(command_line_of(workload, nullptr));
  for (const char* flag : {"--allocators", "--calls", "--ceiling", "--known-site", "--warm-up"})
    digest.add(join(arguments.all(flag), " "));
  return std::to_string(digest.value());
}

BisectOptions bisect_options(const Arguments& arguments, const Plan& read) {
  BisectOptions options;
  options.destination = {.out = arguments.text("--out"), .resumes = arguments.has("--resume")};
  options.time = arguments.parsed("--duration", parse_run_length).value_or(options.time);
  options.good = arguments.text("--good");
  options.bad = arguments.text("--bad");
  options.build = arguments.text("--build");
  if (options.build && trim(*options.build).empty()) fail("--build: the command is empty");
  options.history = arguments.text("--history");
  options.question = question_in(read, arguments);
  options.needs_one_allocator = read.allocators.empty() && !arguments.has("--allocators");
  options.allocators_each = arguments.has("--allocators") ? split(*arguments.text("--allocators"), ',').size()
                                                          : read.allocators.size();
  options.complete = [&arguments](const Plan& plan, const std::string& workload) {
    return plan_for_reruns(plan, arguments, {.workloads = workload});
  };
  return options;
}

ExitStatus bisect_commits(const Arguments& arguments) {
  Plan read = plan_of_either(arguments);
  if (const auto names = arguments.text("--workloads")) keep_workloads(*names, read);
  if (const auto calls = arguments.parsed("--calls", parse_calls)) read.calls = calls;
  const BisectOutcome outcome = run_bisection(read, bisect_options(arguments, read), requests_from_signals());
  if (outcome.run)
    return deliver(bisect::BisectResult{judge_run(*outcome.run), outcome.bisection}, outcome.folder, &read);
  std::puts(bisect::headline_of(outcome.bisection).c_str());
  return ExitStatus::inconclusive;
}

std::vector<Option> bisect_flags() {
  std::vector<Option> options = rerun_options(
      {{"--duration", "The time for everything; by default 1h"},
       {"--allocators", "Only these allocators; by default the config's, or the one that it has now"}},
      {{"--good", "REV", "A commit that lacks the fault; with --history, by default the baseline's"},
       {"--bad", "REV", "A commit that has it; by default HEAD"},
       {"--build", "'CMD'", "Builds each commit. A shell runs it, in a copy of the current folder"},
       {"--history", "DIR", "Look for the fault of this history's latest night"},
       {"--resume", "", "Go on with the bisection in --out, or else the latest one"}});
  std::erase_if(options, [](const Option& each) {
    return each.name == "--checks" || each.name == "--listen" || each.name.starts_with("--push");
  });
  options.push_back({"--listen", "HOST:PORT", ""});
  return options;
}

}  // namespace

Command bisect_command() {
  return {
      "bisect", "Find the commit that brought in a leak or a regression", bisect_flags(),
      "A server:       heapsoak bisect --good v1.2 --build make --load './requests.sh {port}' -- ./server {port}\n"
      "A failed night: heapsoak bisect --history nights --build make soak.yaml\n"
      "Exit status: 0 one commit is named; 3 several are left; 2 could not run, or the ends are not good and bad.",
      bisect_commits};
}

}  // namespace heapsoak::cli
