#include "cli/command_flags.hpp"
#include "cli/plan_flags.hpp"
#include "cli/soak.hpp"

namespace heapsoak::cli {
namespace {

constexpr Duration default_time_per_allocator = std::chrono::minutes(1);
constexpr Duration longest_default_time = std::chrono::minutes(10);

Plan plan_of_exec(const Arguments& arguments) {
  Plan plan = apply_flags(plan_of_command(arguments), arguments);
  plan.duration_is_default = !plan.duration;
  if (!plan.duration) plan.longest_duration = longest_default_time;
  if (!plan.duration) plan.duration = default_time_per_allocator * plan.cell_count();
  return plan;
}

std::vector<Option> exec_options() {
  std::vector<Option> options = command_options();
  for (Option& option : run_options()) {
    if (option.name == "CONFIG" || option.name == "--workloads" || option.name == "--shard") continue;
    if (option.name == "--duration")
      option.help =
          "Wall time of the whole run; by default 1m for each allocator, and up to 10m while a cell is in doubt";
    if (option.name == "--calls") option.help = "An error here, since a program has no calls";
    options.push_back(std::move(option));
  }
  return options;
}

}  // namespace

Command exec_command() {
  return {
      "exec", "Soak an unmodified program, with no config file", exec_options(),
      "{port} stands for a free loopback port, one for each allocator:\n"
      "  heapsoak exec --duration 10m --load 'redis-benchmark -p {port} -q' -- redis-server --port {port}\n"
      "Exit status: 0 pass, 1 fail, 2 could not run, 3 inconclusive or interrupted.",
      [](const Arguments& arguments) { return soak(plan_of_exec(arguments), arguments); }};
}

}  // namespace heapsoak::cli
