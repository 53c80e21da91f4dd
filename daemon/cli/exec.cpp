#include "base/secrets.hpp"
#include "cli/plan_flags.hpp"
#include "cli/soak.hpp"
#include "config/kinds/command.hpp"

namespace heapsoak::cli {
namespace {

constexpr Duration default_time_per_allocator = std::chrono::minutes(1);

CommandPlan command_from(const Arguments& arguments) {
  CommandPlan command{.words = arguments.all("CMD"),
                      .directory = fs::current_path(),
                      .load_where = "--load",
                      .ready_where = "--ready"};
  if (command.words.empty() || command.words.front().empty())
    fail("exec needs a program, as in: heapsoak exec -- ./server");
  for (const std::string& setting : arguments.all("--env")) {
    const std::size_t equals = setting.find('=');
    if (equals == 0 || equals == std::string::npos)
      fail("--env: '{}' is not NAME=VALUE", mask_secrets(setting));
    command.env[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  command.load = arguments.parsed("--load", parse_command_line).value_or(command.load);
  command.ready = arguments.parsed("--ready", parse_readiness).value_or(default_readiness(command));
  command.ready.timeout =
      arguments.parsed("--ready-timeout", parse_run_length).value_or(command.ready.timeout);
  command.stop.signal = arguments.parsed("--stop-signal", parse_stop_signal).value_or(command.stop.signal);
  command.stop.timeout = arguments.parsed("--stop-timeout", parse_run_length).value_or(command.stop.timeout);
  return command;
}

Plan plan_of_command(const Arguments& arguments) {
  const CommandPlan command = command_from(arguments);
  const WorkloadPlan workload = workload_of(command, !arguments.has("--no-sites"));
  // Copies of a server with a fixed port would get in each other's way.
  Plan plan = apply_flags({.jobs = command.takes_port() ? 0U : 1U, .workloads = {workload}}, arguments);
  plan.tries_commands = false;
  plan.duration_is_default = !plan.duration;
  if (!plan.duration) plan.duration = default_time_per_allocator * plan.allocators.size();
  return plan;
}

std::vector<Option> exec_options() {
  std::vector<Option> options{
      {.name = "CMD",
       .help = "The program and its arguments, after --",
       .repeats = true,
       .takes_the_rest = true},
      {"--load", "'CMD'",
       "A command that keeps the program busy. It runs unmeasured, and again whenever it ends"},
      {"--ready", "CHECK",
       "When the load may start: port, PORT, HOST:PORT, http://HOST:PORT/PATH, output:TEXT, command:CMD or none. "
       "By default port if the program is given {port}, and otherwise none"},
      {"--ready-timeout", "TIME", "How long the program may take to be ready; by default 30s"},
      {"--stop-signal", "NAME", "The signal that ends the program, once its load has ended; by default TERM"},
      {"--stop-timeout", "TIME", "How long the program may take to end before it is killed; by default 30s"},
      {.name = "--env",
       .value_name = "NAME=VALUE",
       .help = "Set a variable; it can be repeated",
       .repeats = true},
      {"--no-sites", "", "Sample no stacks"}};
  for (Option& option : run_options()) {
    if (option.name == "CONFIG" || option.name == "--workloads" || option.name == "--shard") continue;
    if (option.name == "--duration")
      option.help = "Wall time of the whole run; by default 1m for each allocator";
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
      [](const Arguments& arguments) { return soak(plan_of_command(arguments), arguments); }};
}

}  // namespace heapsoak::cli
