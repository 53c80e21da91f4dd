#pragma once

#include "config/plan.hpp"
#include "config/value.hpp"

namespace heapsoak {

// `value` is the whole workload, and `source` its `trace`.
void read_trace(const Value& value, const Value& source, WorkloadPlan& workload);

// Opens and checks the trace, and cuts it into calls.
void resolve_trace(WorkloadPlan& workload);

// Throws if not even the recorded peak fits.
void check_trace_fits(const WorkloadPlan& workload, std::uint64_t memory_limit);

}  // namespace heapsoak
