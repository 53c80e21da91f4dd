#pragma once

#include "allocators/known_allocator.hpp"
#include "base/descendants.hpp"
#include "config/workload_plan.hpp"

namespace heapsoak {

// The living processes that it selects, oldest first, without their descendants. A pattern never selects
// heapsoak, or the shell whose command line holds that pattern because it has started heapsoak.
std::vector<ProcessStat> find_processes(const ProcessPlan& process);

// It is set for the load of a watched process, which a pattern would often match too.
inline constexpr const char* load_variable = "HEAPSOAK_LOAD";

// A plan that selects the present life of a container without its engine: by its cgroup, or else by its first
// process. It selects nothing if the container is not running, or the engine does not answer.
ProcessPlan present_life_of(ProcessPlan container);

// Throws an Error if it is no extended regular expression.
void check_pattern(const std::string& pattern);

// By resident size.
pid_t largest_of_family(const std::vector<ProcessStat>& processes, bool with_descendants);

// Empty without the right to know.
fs::path program_of(pid_t pid);

// Null if its program has none. Each file is read once.
const KnownAllocator* built_in_allocator_of(pid_t thread);

// A known one with its settings, and none of the process's other variables. Otherwise its name is "other", or
// "unknown" without the right to know.
AllocatorPlan allocator_of_process(pid_t pid);

}  // namespace heapsoak
