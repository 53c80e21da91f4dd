#pragma once

#include <set>

#include "analysis/isolated.hpp"
#include "experiments/isolate/laboratory.hpp"

namespace heapsoak::isolate {

// The figures that a soak has found rising.
struct Followed {
  std::set<Part> memory;  // their sum is followed
  Part resource = Part::none;
  // At the soak's rate: in a call, or else in a second.
  std::optional<double> bytes_rate;
  std::optional<double> count_rate;
  double grain_bytes = 0;  // the usual jump, if live bytes stood still between jumps

  explicit Followed(const CellResult& soaked);

  std::optional<double> level_in(const Sample& sample, Gauge gauge) const;
  // Whether such sites make what that gauge follows.
  bool is_made_by(SiteKind kind, Gauge gauge) const;
  // Between two readings.
  Gain gain_of(const Sample& before, const Sample& after) const;
};

}  // namespace heapsoak::isolate
