#pragma once

#include <fmt/format.h>

#include "analysis/compare/result.hpp"

namespace heapsoak::compare {

// To paste into the workload.
inline std::string budget_line(const CountBudget& budget) {
  return fmt::format("budget: {{allocations_per_call: {}, max_allocations_per_call: {}}}",
                     budget.allocations_per_call, budget.max_allocations_per_call);
}

}  // namespace heapsoak::compare
