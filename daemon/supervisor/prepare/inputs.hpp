#pragma once

#include "config/plan.hpp"

namespace heapsoak {

// Call n, counted from 0, gets the one at n modulo their number.
std::vector<fs::path> order_inputs(const WorkloadPlan& workload, std::uint64_t seed);

// A workload's input files, in the seed's order, in one file in memory that its processes share.
// No descriptor if it has no inputs.
Descriptor pack_inputs(const WorkloadPlan& workload, std::uint64_t seed);
// Those files in place of the workload's own.
Descriptor pack_in_order(const std::vector<fs::path>& files, const WorkloadPlan& workload);

}  // namespace heapsoak
