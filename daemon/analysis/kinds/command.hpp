#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

// What has gone wrong with a command short of its end: its load, its workers, and its progress.
void judge_program(const CellRecord& cell, Judgement& judgement);

// True if a command has exited by itself in less than half of the time that the user gave it.
bool has_exited_early(const CellRecord& cell);

// What names the workload on a command line of heapsoak's, as text for a shell: its config, or the flags of
// `exec` and the program. A variable whose value was not stored is taken from the shell.
std::string arguments_to_run_again(const Plan& plan, const WorkloadPlan& workload);

// The program and its arguments, as text for a shell. Empty for any other kind.
std::string command_line_of(const WorkloadPlan& workload);

}  // namespace heapsoak
