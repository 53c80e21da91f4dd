#pragma once

#include "analysis/compare/result.hpp"

namespace heapsoak::compare {

// Limits a little over what a counting twin's samples show. Nothing without counts.
std::optional<CountBudget> suggest_budget(std::span<const Sample> samples);

}  // namespace heapsoak::compare
