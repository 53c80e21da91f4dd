#pragma once

#include "record/watch_order.hpp"
#include "watcher/kept_process.hpp"

namespace heapsoak {

// Puts a free loopback port wherever the command asks for one, and into HEAPSOAK_PORT.
// Gives the port, or 0 if none was needed.
int assign_port(CommandPlan& command);

// The program, with the probe and the allocator preloaded. `request` is what the probe is asked for.
Invocation measured_invocation(const WatchOrder& order, const std::string& request);

// A load or a readiness check, on the system's allocator.
Invocation plain_invocation(const CommandPlan& command, const fs::path& program,
                            const std::vector<std::string>& words);

}  // namespace heapsoak
