#pragma once

#include "cli/command.hpp"
#include "config/read_plan.hpp"

namespace heapsoak::cli {

// CMD, and the flags that stand for the keys of a command.
std::vector<Option> command_options();
// The plan of those, as a config would give it.
Plan plan_of_command(const Arguments& arguments);

// For a command that takes either: `options` with CONFIG made optional, and then those of a command.
std::vector<Option> with_command_options(std::vector<Option> options);
// Of CONFIG, or of CMD.
Plan plan_of_either(const Arguments& arguments);

// For `tune` and `explain`, which soak a workload and then run it again: the flags that apply, with
// `own_help` in place of the usual, and `more` after CONFIG.
std::vector<Option> rerun_options(std::map<std::string, std::string> own_help,
                                  const std::vector<Option>& more);
// Completes what `plan_of_either` has read. Unless the config or a flag names the allocators, the one that
// the program links is first.
Plan plan_for_reruns(const Plan& read, const Arguments& arguments, const Overrides& overrides);

}  // namespace heapsoak::cli
