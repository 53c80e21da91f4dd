#pragma once

#include "record/timings.hpp"

namespace heapsoak::compare {

// A workload and its variants, which are timed against each other.
struct Family {
  std::string name;
  std::vector<const WorkloadPlan*> workloads;  // the original first, if it is selected

  bool holds(const WorkloadPlan& workload) const {
    return std::ranges::find(workloads, &workload) != workloads.end();
  }
};

// Commands are in none.
std::vector<Family> families_of(const Plan& plan);

// Makes a plan for a soak into one for a comparison, and gives what the user should know about that.
// Throws an Error if it has variants with unlike inputs.
std::vector<std::string> adapt_plan(Plan& plan);

}  // namespace heapsoak::compare
