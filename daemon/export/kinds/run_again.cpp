#include "export/kinds/run_again.hpp"

#include <fmt/format.h>

#include "base/process.hpp"
#include "base/secrets.hpp"
#include "config/command/wiring.hpp"
#include "config/masking.hpp"
#include "config/shell_words.hpp"

namespace heapsoak {
namespace {

std::optional<CommandPlan> command_to_show(const WorkloadPlan& workload, const WorkloadPlan* as_typed) {
  if (as_typed == nullptr || as_typed->as_kind<CommandPlan>() == nullptr) return masked_command_of(workload);
  CommandPlan command = *as_typed->as_kind<CommandPlan>();
  for (std::vector<std::string>* words : {&command.words, &command.ready.words})
    *words = mask_secrets(*words);
  for (NamedLoad& load : command.loads) load.words = mask_secrets(load.words);
  command.env = masked_settings(command.env);
  return command;
}

// Its arguments are its data, and so are not known.
std::string arguments_for_copy(const ProcessPlan& process) {
  return fmt::format("--load 'LOAD' -- {} ARGUMENTS",
                     process.program.empty() ? "PROGRAM" : join_shell_words({process.program}));
}

}  // namespace

std::optional<CommandPlan> masked_command_of(const WorkloadPlan& workload) {
  if (workload.as_kind<CommandPlan>() == nullptr) return std::nullopt;
  CommandPlan command = *workload.as_kind<CommandPlan>();
  command.mask(nullptr);
  return command;
}

std::string command_line_of(const WorkloadPlan& workload, const WorkloadPlan* as_typed) {
  const std::optional<CommandPlan> command = command_to_show(workload, as_typed);
  return command ? join_shell_words(command->words) : "";
}

bool is_built_in_place(const WorkloadPlan& workload) {
  const auto* command = workload.as_kind<CommandPlan>();
  return command == nullptr || command->image || command->program_word().find('/') != std::string::npos;
}

std::string arguments_to_run_again(const CellResult& cell) {
  const WorkloadPlan& workload = cell.record.workload;
  const fs::path& config = cell.record.run.plan->config_file;
  if (const auto* process = workload.as_kind<ProcessPlan>()) return arguments_for_copy(*process);
  const std::optional<CommandPlan> command = command_to_show(workload, cell.as_typed);
  if (!config.empty() || !command) return join_shell_words({config, "--workloads", workload.name});
  std::string text;
  const auto add = [&](const std::string& flag, const std::string& value) {
    text += join_shell_words({flag, value}) + ' ';
  };
  for (const auto& [name, value] : command->env) {
    const bool is_masked = value.find(secret_mask) != std::string::npos;
    if (is_masked) text += fmt::format("--env {0}=\"${0}\" ", join_shell_words({name}));
    if (!is_masked) add("--env", fmt::format("{}={}", name, value));
  }
  if (command->image) add("--image", command->image->name);
  for (const NamedLoad& load : command->loads) add("--load", join_shell_words(load.words));
  const Readiness& ready = command->ready;
  if (const std::string check = flag_for(ready); check != flag_for(default_readiness(*command, *command)))
    add("--ready", check);
  if (ready.timeout != Readiness{}.timeout)
    add("--ready-timeout", fmt::format("{}s", to_seconds(ready.timeout)));
  if (command->stop.signal != StopRule{}.signal) add("--stop-signal", signal_name(command->stop.signal));
  if (command->stop.timeout != StopRule{}.timeout)
    add("--stop-timeout", fmt::format("{}s", to_seconds(command->stop.timeout)));
  if (workload.warm_up.time > Duration{})
    add("--warm-up", fmt::format("{}s", to_seconds(workload.warm_up.time)));
  if (workload.ceiling) add("--ceiling", std::to_string(*workload.ceiling));
  for (const std::string& entry : workload.known_sites) add("--known-site", entry);
  return text + "-- " + join_shell_words(command->words);
}

}  // namespace heapsoak
