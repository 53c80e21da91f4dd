#pragma once

#include "analysis/memory/memory_series.hpp"
#include "analysis/paired.hpp"
#include "analysis/result.hpp"

namespace heapsoak {

inline constexpr std::size_t fewest_comparisons = 12;

// About ratios of the aged process's typical call to a young copy's.
struct SlowdownSuspicion : paired::Question {
  SlowdownSuspicion(double least, double surely_above)
      : Question{.bar = least, .floor = surely_above, .method = paired::Method::ranks} {}
};

enum class SlowdownShape { rise, step, unknown };

// What a cell's comparisons with young copies say, before any test.
struct SlowdownSigns {
  bool is_judged = false;
  Trend trend = Trend::inconclusive;  // these two hold if there is no slowdown
  std::string remark;
  std::optional<FittedLine> line;
  std::optional<SlowdownSuspicion> suspicion;
  SlowdownShape shape = SlowdownShape::rise;
  double early = 1;
  double late = 1;
};

SlowdownSigns signs_in(const CellRecord& cell, std::span<const YoungComparison> comparisons);

// What is to be tested before the cell's process ends, if anything.
inline std::optional<SlowdownSuspicion> suspect_slowdown(const CellRecord& cell) {
  return signs_in(cell, cell.process.comparisons.all()).suspicion;
}

// For times that have no reference: their trend, and their last quarter over their first.
std::pair<Trend, double> trend_of_times(const Series& times, double least_factor);

}  // namespace heapsoak
