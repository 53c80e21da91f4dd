#pragma once

#include "experiments/compare/families.hpp"

// The first processes of a comparison. They are sampled at call numbers that rise by a fifth each time.
namespace heapsoak::compare {

struct Pilot {
  const WorkloadPlan& workload;
  ProcessRecord& record;
  Launch launch;
  OutputLog log;
};

// The twins of a family step together, so that their counts are of the same calls.
void run_twins(CompareContext& context, std::span<Pilot> twins, const Allowance& allowance);

// Takes checksums, and goes on for longer while memory is growing. Nothing if there is nothing to time.
std::optional<SpeedEstimate> run_pilot(CompareContext& context, const CellRecord& cell, Pilot& pilot,
                                       const Allowance& allowance);

}  // namespace heapsoak::compare
