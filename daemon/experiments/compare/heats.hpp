#pragma once

#include "analysis/compare/pace.hpp"
#include "experiments/runner.hpp"

// Times any set of launches against each other. It knows nothing of cells, tables or advice.
namespace heapsoak::compare {

struct Entrant {
  Launch launch;
  SpeedEstimate estimate;
  OutputLog& log;
  Heats& heats;  // gains a process when a heat is complete
};

// One process runs at a time, in an order that `seed` shuffles for each round. The fewest heats that give an
// interval are run even if they outlast the allowance.
void run_heats(experiments::Runner& runner, std::span<const Entrant> entrants, const Allowance& allowance,
               std::uint64_t seed, const Callback& after_each);

}  // namespace heapsoak::compare
