#include "cli/command_flags.hpp"

#include "base/masked_words.hpp"
#include "base/text.hpp"
#include "cli/plan_flags.hpp"
#include "cli/push_flags.hpp"
#include "config/command/command_line.hpp"
#include "config/read_allocator.hpp"
#include "config/read_plan.hpp"
#include "config/read_workload.hpp"
#include "supervisor/kinds/handler.hpp"

namespace heapsoak::cli {
namespace {

CommandPlan command_from(const Arguments& arguments) {
  CommandPlan command{.words = arguments.all("CMD"),
                      .directory = fs::current_path(),
                      .ready_where = "--ready",
                      .image = arguments.parsed("--image", parse_image),
                      .has_chosen_signal = arguments.has("--stop-signal")};
  if (command.words.empty() ? !command.image : command.words.front().empty())
    fail("exec needs a program, as in: heapsoak exec -- ./server");
  for (const std::string& setting : arguments.all("--env")) {
    const std::size_t equals = setting.find('=');
    if (equals == 0 || equals == std::string::npos)
      fail("--env: '{}' is not NAME=VALUE", mask_unclear(setting));
    command.env[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  if (const auto load = arguments.parsed("--load", parse_command_line))
    command.loads = {{.words = *load, .where = "--load"}};
  command.ready = arguments.parsed("--ready", parse_readiness).value_or(Readiness{.is_chosen = false});
  command.ready.timeout =
      arguments.parsed("--ready-timeout", parse_run_length).value_or(command.ready.timeout);
  command.stop.signal = arguments.parsed("--stop-signal", parse_stop_signal).value_or(command.stop.signal);
  command.stop.timeout = arguments.parsed("--stop-timeout", parse_run_length).value_or(command.stop.timeout);
  return command;
}

}  // namespace

std::vector<Option> command_options() {
  std::vector<Option> options{
      {.name = "CMD",
       .help = "The program and its arguments, after --",
       .repeats = true,
       .takes_the_rest = true},
      {"--image", "IMAGE",
       "Run it in a container of this image, through podman or docker; CMD is then optional"},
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
      {"--name", "NAME", "The workload's name; by default the program's"},
      {"--no-sites", "", "Sample no stacks"}};
  return options;
}

Plan plan_of_command(const Arguments& arguments) {
  const CommandPlan command = command_from(arguments);
  WorkloadPlan workload = workload_of(command, !arguments.has("--no-sites"));
  workload.name = arguments.parsed("--name", parse_name).value_or(workload.name);
  // Copies of a server with a fixed port would get in each other's way.
  return {.tries_commands = false, .jobs = command.takes_port() ? 0U : 1U, .workloads = {workload}};
}

std::vector<Option> with_command_options(std::vector<Option> options) {
  std::ranges::find(options, "CONFIG", &Option::name)->required = false;
  std::ranges::move(command_options(), std::back_inserter(options));
  return options;
}

Plan plan_of_either(const Arguments& arguments) {
  const bool has_program = !arguments.all("CMD").empty() || arguments.has("--image");
  if (arguments.has("CONFIG") == has_program) fail("give either a CONFIG, or a program after --");
  if (has_program) return plan_of_command(arguments);
  for (const Option& option : command_options()) {
    if (option.name != "CMD" && arguments.has(option.name))
      fail("{} is for a program after --; a config has a key for it", option.name);
  }
  return read_config(*arguments.text("CONFIG"));
}

std::vector<Option> rerun_options(std::map<std::string, std::string> own_help,
                                  const std::vector<Option>& more) {
  own_help.insert(
      {{"--calls", "The most calls that one run makes; by default the config's"}, {"--listen", ""}});
  std::vector<Option> options;
  for (Option& option : soak_options()) {
    if (option.name == "--shard" || option.name == "--resume" || option.name == "--allow-host" ||
        option.name == "--metrics-only")
      continue;
    if (own_help.contains(option.name)) option.help = own_help.at(option.name);
    options.push_back(std::move(option));
  }
  options.insert(options.begin() + 1, more.begin(), more.end());
  std::ranges::move(push_options(), std::back_inserter(options));
  return with_command_options(options);
}

Plan plan_for_reruns(const Plan& read, const Arguments& arguments, const Overrides& overrides) {
  Plan plan = apply_flags(read, arguments, overrides);
  // --duration is for all of the runs, so the config's calls still bound each.
  if (!plan.calls) plan.calls = read.calls;
  const KnownAllocator* linked =
      plan.workloads.size() == 1 ? handler_of(plan.workloads.front())->linked_allocator() : nullptr;
  if (overrides.first_allocator || !read.allocators.empty() || linked == nullptr ||
      !plan.workloads.front().allocators.empty())
    return plan;
  std::ranges::stable_partition(plan.allocators,
                                [&](const AllocatorPlan& each) { return each.base == linked->name; });
  return plan;
}

}  // namespace heapsoak::cli
