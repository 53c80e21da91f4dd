#pragma once

#include "config/plan.hpp"
#include "config/value.hpp"

namespace heapsoak {

// The `wasm` key of the workload `item`. Files are not looked at yet.
void read_wasm(const Value& item, const Value& source, WorkloadPlan& workload);

// Checks that its files are there, and finds Node.
void resolve_wasm(WorkloadPlan& workload);

}  // namespace heapsoak
