#pragma once

#include "cli/command.hpp"
#include "config/plan.hpp"

namespace heapsoak::cli {

// CMD, and the flags that stand for the keys of a command.
std::vector<Option> command_options();
// The plan of those, as a config would give it.
Plan plan_of_command(const Arguments& arguments);

// For a command that takes either: `options` with CONFIG made optional, and then those of a command.
std::vector<Option> with_command_options(std::vector<Option> options);
// Of CONFIG, or of CMD.
Plan plan_of_either(const Arguments& arguments);

}  // namespace heapsoak::cli
