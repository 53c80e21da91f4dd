#pragma once

#include "analysis/compare/heat.hpp"

// What `compare` has measured. A cell's process in the run is its pilot: a first process, which shows the
// cell's speed, its results, and when its memory stops growing. The times come from its heats.
namespace heapsoak::compare {

struct CellTrials {
  std::map<std::int64_t, std::uint64_t> checksums;  // of the pilot, by the number of calls made
  Heats heats;
};

// By the id of the cell's pilot.
using Trials = std::map<std::int64_t, CellTrials>;

// A workload and its variants, which are timed against each other.
struct Family {
  std::string name;
  std::vector<const WorkloadPlan*> workloads;  // the original first, if it is selected

  bool holds(const WorkloadPlan& workload) const {
    return std::ranges::find(workloads, &workload) != workloads.end();
  }
};

std::vector<Family> families_of(const Plan& plan);

// Makes a plan for a soak into one for a comparison, and gives what the user should know about that.
// Throws an Error if it has nothing to compare, or variants with unlike inputs.
std::vector<std::string> adapt_plan(Plan& plan);

}  // namespace heapsoak::compare
