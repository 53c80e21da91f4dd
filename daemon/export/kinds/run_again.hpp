#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

// Nothing for any other kind of workload.
std::optional<CommandPlan> masked_command_of(const WorkloadPlan& workload);

// These are text for a shell. They show the mask, or on the user's terminal what was typed, but for named
// secrets. `as_typed` is null anywhere else.

// The program and its arguments. Empty for any other kind.
std::string command_line_of(const WorkloadPlan& workload, const WorkloadPlan* as_typed);

// False of a script, or of a program that is installed.
bool is_built_in_place(const WorkloadPlan& workload);

// What names the workload on a command line of heapsoak's: its config, or the flags of `exec` and the
// program. A masked variable is taken from the shell.
std::string arguments_to_run_again(const CellResult& cell);

}  // namespace heapsoak
