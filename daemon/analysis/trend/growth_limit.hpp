#pragma once

#include <vector>

#include "analysis/trend/detector.hpp"

namespace heapsoak {

// A clear and straight rise.
struct SteadyRise {
  double slope = 0;
  bool is_of_low_points = false;
  std::vector<Point> levels;  // that show it
};

// How fast a series could be growing steadily. Slopes are in values per unit of the points' time.
struct GrowthLimit {
  double likely = 0;  // the present slope, or 0 if it falls
  double upper = 0;   // noise could hide no steeper one
  double sure = 0;    // a steeper one would have stood out, even if it came in steps
  std::optional<SteadyRise> steady;
};

// Nothing if there are too few points. `lows` has the lowest value since each point before, where that is
// known. Both are in order of time.
std::optional<GrowthLimit> limit_growth(std::span<const Point> points, std::span<const Point> lows = {});

// The same from the tops of a sawtooth, for a series whose low points depend on how much was given back.
std::optional<GrowthLimit> limit_growth_of_tops(std::span<const Point> points);

// True if the series ends in a stretch that is too flat to hold this slope.
bool ends_level(std::span<const Point> points, double slope);

}  // namespace heapsoak
