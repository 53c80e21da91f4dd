#pragma once

#include "analysis/gate/profile.hpp"

// Holds a cell against its references, each measure by its nature.
namespace heapsoak::gate {

// The share by which a measure of this workload may rise.
double tolerance_for(const WorkloadPlan& workload, std::string_view measure);

bool is_about_counts(const Finding& finding);

// Why a run that was to be compared with a baseline has not been; empty if it has.
std::string doubt_about_baseline(const RunResult& result);

}  // namespace heapsoak::gate
