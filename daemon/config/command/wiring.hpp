#pragma once

#include "config/kinds/command.hpp"

// Which of a workload's programs listens on which port, as far as its placeholders tell.
namespace heapsoak {

inline constexpr std::uint64_t most_bytes_of_copied_file = 64 * mib;

// False for a file such as a database, which is copied as it is.
inline bool may_hold_placeholders(std::string_view content) {
  return content.find('\0') == std::string_view::npos;
}

// Notes the placeholders of the files that are copied. Throws an Error for one that seems mistyped, there or
// in any text.
void read_placeholders(CommandPlan& command);
// Throws an Error for a port that nothing is told to listen on. The images must have been looked at.
void check_ports(const CommandPlan& command);

// The placeholder that stands for the port which an image exposes, since its program is told none. Empty if
// there is no such one. `program` is `command`, or one of its services.
std::string placeholder_of_exposed_port(const CommandPlan& program, const CommandPlan& command);

// A program that has a port is ready when it listens there.
Readiness default_readiness(const CommandPlan& program, const CommandPlan& command);
// Gives that to each program for which no check was chosen.
void settle_readiness(CommandPlan& command);

// True if two copies of the workload could get in each other's way.
bool has_fixed_address(const CommandPlan& command);

}  // namespace heapsoak
