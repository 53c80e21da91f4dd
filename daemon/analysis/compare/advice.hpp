#pragma once

#include "analysis/compare/result.hpp"

namespace heapsoak::compare {

struct Gain {
  const Row* row = nullptr;
  Ratio ratio;
};

// The fastest of the candidates that may be recommended over `present`, if any is surely faster.
std::optional<Gain> best_gain(const std::vector<const Row*>& candidates, const Row& present);

// For the Wasm rows and for the native ones, each from its own baseline.
std::vector<Advice> advise(const Table& table);

}  // namespace heapsoak::compare
