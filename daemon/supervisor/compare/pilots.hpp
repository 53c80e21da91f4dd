#pragma once

#include "supervisor/compare/contest.hpp"

// The first processes of a comparison. They are sampled at call numbers that rise by a fifth each time.
namespace heapsoak::compare {

struct Pilot {
  const WorkloadPlan& workload;
  ProcessRecord& record;
  Launch launch;
  OutputLog log;
};

// The twins of a family step together, so that their counts are of the same calls.
void run_twins(Contest& contest, std::span<Pilot> twins, const Allowance& allowance);

// Takes checksums, and goes on for longer while memory is growing. Nothing if there is nothing to time.
std::optional<Prospect> run_pilot(Contest& contest, const CellRecord& cell, Pilot& pilot,
                                  const Allowance& allowance);

}  // namespace heapsoak::compare
