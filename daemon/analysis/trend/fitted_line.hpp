#pragma once

#include "analysis/trend/detector.hpp"

namespace heapsoak {

// The detector's slope as a line over the calls that it was fitted to.
struct FittedLine {
  Point from;
  Point to;
  bool clear = false;  // the slope's interval leaves out 0

  double slope() const { return (to.value - from.value) / (to.time - from.time); }
};

// The lines behind a cell's verdict. `held` and `outside` are there only as the evidence of a finding.
struct FittedLines {
  std::optional<FittedLine> resident;
  std::optional<FittedLine> live;
  std::optional<FittedLine> held;
  std::optional<FittedLine> outside;
  std::optional<FittedLine> slowdown;
};

// Lays the slope through the middle of the points. Nothing if `trend` has no slope.
std::optional<FittedLine> fit_line(std::span<const Point> points, const TrendResult& trend);

}  // namespace heapsoak
