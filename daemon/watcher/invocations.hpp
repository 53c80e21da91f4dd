#pragma once

#include "record/watch_order.hpp"
#include "watcher/kept_process.hpp"

// For an image, the environment has only what is to be added to the image's own.
namespace heapsoak {

// As the program will have it, or empty.
std::string variable_of(const CommandPlan& command, const std::string& name);

// The program, with the probe and the allocator preloaded. `request` is what the probe is asked for.
Invocation measured_invocation(const WatchOrder& order, const std::string& request);

// A service.
Invocation unmeasured_invocation(const CommandPlan& service);

// A load, a `setup` or a readiness check: on the host, and on the system's allocator.
Invocation plain_invocation(const CommandPlan& command, const fs::path& program,
                            const std::vector<std::string>& words);

}  // namespace heapsoak
