#include "analysis/compare/count_budget.hpp"

#include <cmath>

#include "analysis/measures.hpp"

namespace heapsoak::compare {
namespace {

// The length of the check that the manual gives for a pull request.
constexpr std::int64_t calls_of_a_gate = 200;

// A tenth more, rounded up to two digits.
std::int64_t with_headroom(double count) {
  const auto least = static_cast<std::int64_t>(std::ceil(count * 1.1 - 1e-9));
  std::int64_t unit = 1;
  while (least / unit >= 100) unit *= 10;
  return (least + unit - 1) / unit * unit;
}

}  // namespace

std::optional<CountBudget> suggest_budget(std::span<const Sample> samples) {
  std::optional<CountBudget> budget;
  for (const Sample& sample : samples) {
    Measures counts;
    measure_counts(sample, counts);
    if (!counts.allocations_per_call) continue;
    // The mean includes warm-up, so it must hold for a gate and for every longer run.
    if (!budget || sample.calls() <= calls_of_a_gate) budget = {.from_calls = sample.calls()};
    budget->allocations_per_call =
        std::max(budget->allocations_per_call, with_headroom(*counts.allocations_per_call));
    budget->max_allocations_per_call = with_headroom(*counts.max_allocations_per_call.number());
  }
  return budget;
}

}  // namespace heapsoak::compare
