#pragma once

#include "analysis/result.hpp"
#include "export/json_values.hpp"

namespace heapsoak {

// What `check` says of a pattern or a trace. Empty for any other kind.
std::string describe_before_run(const WorkloadPlan& workload);

// A line that says what a command runs. Empty for any other kind.
std::string describe_command(const WorkloadPlan& workload);

// The fields of a workload in report.json that tell its kind. Those of other kinds are null.
json_values::Json kind_json(const WorkloadPlan& workload, const PlanFacts& facts);

// Null unless the cell replays a trace.
json_values::Json replay_json(const CellResult& cell);

}  // namespace heapsoak
