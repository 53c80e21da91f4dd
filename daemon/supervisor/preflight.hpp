#pragma once

#include "supervisor/worker_process.hpp"

// Trials in short-lived workers, so that a mistake is an Error before a run has begun.
namespace heapsoak {

// Proves that the allocator serves malloc, and fills in its version. Gives warnings about its settings.
std::vector<std::string> prove_allocator(EventLoop& loop, const Launcher& launcher, AllocatorPlan& allocator);

// Sets the module up on glibc, or each Wasm build in Node, whose version it fills in. Throws if one refuses;
// otherwise gives how it failed, if it did.
std::optional<ProcessEnd> try_workload(EventLoop& loop, const Launcher& launcher, WorkloadPlan& workload);

// "the process ...", with its last output.
std::string describe(const ProcessEnd& end);

}  // namespace heapsoak
