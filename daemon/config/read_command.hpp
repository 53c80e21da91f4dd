#pragma once

#include "config/plan.hpp"
#include "config/value.hpp"

namespace heapsoak {

// The keys `command`, `load`, `env` and `ready` of a workload.
CommandPlan read_command(const Value& workload);

// Parsers shared by config keys and flags. They throw an Error that quotes the text.
std::vector<std::string> parse_command_line(std::string_view text);
Readiness parse_readiness(std::string_view text);
int parse_stop_signal(std::string_view text);

// A program that is told a port is ready when it listens there.
Readiness default_readiness(const CommandPlan& command);

// Makes `workload` run the command.
void set_command(WorkloadPlan& workload, CommandPlan command);

// Finds its programs.
void resolve(CommandPlan& command, const std::string& where);

// Throws an Error if the plan asks of a command what it cannot do.
void check_commands(const Plan& plan);

}  // namespace heapsoak
