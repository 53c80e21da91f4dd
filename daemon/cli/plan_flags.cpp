#include "cli/plan_flags.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/push_flags.hpp"
#include "config/read_workload.hpp"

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
  return {.budget = chosen.contains("budget"),
          .trend = chosen.contains("trend"),
          .regression = chosen.contains("regression")};
}

Checks choose_checks(const Arguments& arguments) {
  const bool has_baseline = arguments.has("--baseline") || arguments.has("--history");
  if (arguments.has("--baseline") && arguments.has("--history"))
    fail("give --baseline or --history, not both");
  if (arguments.text("--baseline") == "" || arguments.text("--history") == "")
    fail("the path of --baseline or --history is empty");
  if (arguments.has("--no-store") && !arguments.has("--history")) fail("--no-store needs --history");
  if (arguments.has("--require-baseline") && !has_baseline) fail("--require-baseline needs --history");
  Checks checks = arguments.parsed("--checks", parse_checks).value_or(Checks{.regression = has_baseline});
  if (checks.regression && !has_baseline) {
    constexpr const char* why = "--checks: a regression can be judged only with --baseline or --history";
    if (!checks.budget && !checks.trend) fail("{}", why);
    log::warn(why);
  }
  checks.regression = checks.regression && has_baseline;
  return checks;
}

std::vector<std::string> known_sites_from(const Arguments& arguments) try {
  std::vector<std::string> entries = arguments.all("--known-site");
  if (!entries.empty() && arguments.has("--no-sites"))
    fail("with --no-sites no stacks are sampled, so none can be known");
  if (entries.size() > most_known_sites) fail("the limit is {}", most_known_sites);
  std::ranges::transform(entries, entries.begin(), parse_known_site);
  return entries;
} catch (const Error& error) {
  fail("--known-site: {}", error.what());
}

}  // namespace

std::vector<Option> plan_options() {
  std::vector<Option> options{{"CONFIG", "", "The YAML file that names the workloads", true}};
  options.push_back(
      {"--duration", "TIME", "Wall time of the whole run, such as 8h; replaces duration and calls"});
  options.push_back({"--calls", "N", "Calls for each cell; replaces duration and calls"});
  options.push_back({"--allocators", "A,B", "Only these allocators"});
  options.push_back({"--workloads", "A,B", "Only these workloads"});
  options.push_back({"--shard", "I/N", "Only part I of N of the workloads, counted from 0"});
  options.push_back({"--memory-limit", "SIZE", "The resident size at which a cell is stopped, such as 2GiB"});
  return options;
}

std::vector<Option> soak_options() {
  std::vector<Option> options = plan_options();
  options.push_back(
      {"--checks", "A,B",
       "Judge only these: budget, trend, regression. Crashes, hangs, limits and errors always count"});
  options.push_back({"--warm-up", "TIME", "Growth in each cell's first TIME, or N calls, is no evidence"});
  options.push_back({"--ceiling", "SIZE", "Growth is expected up to this resident size, as of a cache"});
  options.push_back(
      {.name = "--known-site",
       .value_name = "FRAME",
       .help =
           "Growth in a stack with this function, file or library is shown, and fails nothing; it can be repeated",
       .repeats = true});
  options.push_back({"--out", "DIR", "The run's folder; by default heapsoak-runs/<time>"});
  options.push_back({"--listen", "HOST:PORT", "Where to serve metrics, or off; by default 127.0.0.1:19743"});
  options.push_back(
      {.name = "--allow-host",
       .value_name = "NAME",
       .help = "On loopback, also answer requests for this host, as from a proxy; it can be repeated",
       .repeats = true});
  options.push_back(
      {"--metrics-only", "", "Serve metrics and health checks, and no page, report or profile"});
  options.push_back({"--resume", "",
                     "Go on with the run in --out, or else the latest one, for what is left of its length"});
  return options;
}

std::vector<Option> run_options() {
  std::vector<Option> options = soak_options();
  options.push_back({"--baseline", "RUN", "Compare with this run"});
  options.push_back(
      {"--history", "DIR",
       "Store the run in a new folder here, and compare with those that passed or were accepted"});
  options.push_back({"--no-store", "", "Only compare with the history, and store the run as --out says"});
  options.push_back({"--require-baseline", "", "A history without a baseline is exit 2, not a first night"});
  options.push_back(
      {"--no-rerun", "", "Judge counts and memory, and do not run the baseline's build again to judge time"});
  std::ranges::move(push_options(), std::back_inserter(options));
  return options;
}

Plan apply_flags(Plan plan, const Arguments& arguments, Overrides overrides) {
  overrides.duration = arguments.parsed("--duration", parse_run_length);
  overrides.calls = arguments.parsed("--calls", parse_calls);
  overrides.allocators = arguments.text("--allocators");
  if (!overrides.workloads) overrides.workloads = arguments.text("--workloads");
  overrides.memory_limit = arguments.parsed("--memory-limit", parse_memory_limit);
  overrides.shard = arguments.parsed("--shard", parse_shard);
  plan = complete_plan(std::move(plan), overrides, describe_machine(), private_dir());
  const std::vector<std::string> known_sites = known_sites_from(arguments);
  for (WorkloadPlan& workload : plan.workloads) {
    const auto parse = [&](const std::string& text) { return parse_warm_up(text, workload); };
    workload.warm_up = arguments.parsed("--warm-up", parse).value_or(workload.warm_up);
    if (const auto ceiling = arguments.parsed("--ceiling", parse_size)) workload.ceiling = ceiling;
    std::ranges::copy(known_sites, std::back_inserter(workload.known_sites));
  }
  plan.checks = choose_checks(arguments);
  if (plan.shard)
    plan.shard->terms["checks"] =
        fmt::format("{} {} {}", plan.checks.budget, plan.checks.trend, plan.checks.regression);
  plan.listen = arguments.parsed("--listen", parse_listen).value_or(plan.listen);
  return plan;
}

Plan plan_from(const Arguments& arguments, const Overrides& overrides) {
  return apply_flags(read_config(*arguments.text("CONFIG")), arguments, overrides);
}

}  // namespace heapsoak::cli
