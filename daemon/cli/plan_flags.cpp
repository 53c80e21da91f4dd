#include "cli/plan_flags.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"

namespace heapsoak::cli {
namespace {

Checks parse_checks(const std::string& list) {
  const std::vector<std::string> known{"budget", "trend", "regression"};
  std::set<std::string> chosen;
  for (const std::string& word : split(list, ',')) {
    const std::string name(trim(word));
    if (std::ranges::find(known, name) == known.end())
      fail("unknown check '{}'; {}", name, suggest(name, known));
    chosen.insert(name);
  }
  if (chosen.contains("regression")) {
    constexpr const char* why = "this version has no baselines, so it cannot judge a regression";
    if (chosen.size() == 1) fail("{}", why);
    log::warn(fmt::format("--checks: {}.", why));
  }
  return {.budget = chosen.contains("budget"), .trend = chosen.contains("trend")};
}

}  // namespace

std::vector<Option> plan_options() {
  std::vector<Option> options{{"CONFIG", "", "The YAML file that names the workloads", true}};
  options.push_back(
      {"--duration", "TIME", "Wall time of the whole run, such as 8h; replaces duration and calls"});
  options.push_back({"--calls", "N", "Calls for each cell; replaces duration and calls"});
  options.push_back({"--allocators", "A,B", "Only these allocators"});
  options.push_back({"--workloads", "A,B", "Only these workloads"});
  options.push_back({"--memory-limit", "SIZE", "The resident size at which a cell is stopped, such as 2GiB"});
  return options;
}

std::vector<Option> soak_options() {
  std::vector<Option> options = plan_options();
  options.push_back(
      {"--checks", "A,B", "Judge only these: budget, trend. Crashes, hangs, limits and errors always count"});
  options.push_back({"--out", "DIR", "The run's folder; by default heapsoak-runs/<time>"});
  options.push_back({"--listen", "HOST:PORT", "Where to serve metrics, or off; by default 127.0.0.1:19743"});
  options.push_back({"--resume", "",
                     "Go on with the run in --out, or else the latest one, for what is left of its length"});
  return options;
}

Plan apply_flags(Plan plan, const Arguments& arguments, const Machine& machine, bool leaves_modules_unread) {
  const Overrides overrides{.duration = arguments.parsed("--duration", parse_run_length),
                            .calls = arguments.parsed("--calls", parse_calls),
                            .allocators = arguments.text("--allocators"),
                            .workloads = arguments.text("--workloads"),
                            .memory_limit = arguments.parsed("--memory-limit", parse_memory_limit),
                            .leaves_modules_unread = leaves_modules_unread};
  plan = complete_plan(std::move(plan), overrides, machine, private_dir());
  plan.checks = arguments.parsed("--checks", parse_checks).value_or(plan.checks);
  plan.listen = arguments.parsed("--listen", parse_listen).value_or(plan.listen);
  return plan;
}

Plan plan_from(const Arguments& arguments, const Machine& machine) {
  return apply_flags(read_config(*arguments.text("CONFIG")), arguments, machine);
}

}  // namespace heapsoak::cli
