#pragma once

#include "config/plan.hpp"
#include "config/yaml/value.hpp"

namespace heapsoak {

inline constexpr std::uint32_t most_threads = 1024;
inline constexpr std::uint64_t most_input_bytes = 1 * gib;

// One item of `workloads`. `allow` and `allocators` may name any of `nameable`. Files are not looked at yet.
WorkloadPlan read_workload(const Value& value, const std::vector<AllocatorPlan>& nameable);

inline constexpr std::size_t most_known_sites = 200;

// Throws an Error.
std::string parse_known_site(std::string_view text);

// A time, or a number of calls.
WarmUp parse_warm_up(std::string_view text, const WorkloadPlan& workload);

// Finds and checks the files of a workload that is to run, but for a native module.
void resolve(WorkloadPlan& workload, const fs::path& private_folder);
// Checks its native module, if it has one, and learns whether that can be counted.
void inspect_code(WorkloadPlan& workload);

}  // namespace heapsoak
