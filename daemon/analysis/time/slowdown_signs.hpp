#pragma once

#include <cmath>

#include "analysis/memory/memory_series.hpp"
#include "analysis/paired.hpp"
#include "analysis/result.hpp"

namespace heapsoak {

inline constexpr std::size_t fewest_comparisons = 12;

// About ratios of the aged process's calls to a young copy's.
struct SlowdownSuspicion : paired::Question {
  // The ratio was `early` up to the call `early_until`.
  SlowdownSuspicion(double least, double surely_above, double early, double early_until)
      : Question{.bar = least, .floor = surely_above, .method = paired::Method::ranks},
        since_warm_up{.bar = std::sqrt(least / early)},
        oldest_warm_age(std::llround(early_until)) {}

  paired::Answer answer_by(const std::vector<double>& ratios_to_young) const;

  // A young copy's memory is fresh and in order, so a neighbour that crowds the caches slows it less. Half of
  // the rise must therefore also show beside a copy that has the age at which the process was still fast.
  paired::Question since_warm_up;
  std::int64_t oldest_warm_age;
  // Where only some calls are slow, the ratios are of the means of stretches of at least so many.
  std::optional<std::int64_t> mean_of_calls;
};

enum class SlowdownShape { rise, step, unknown, some_calls };

// What a cell's comparisons with young copies say, before any test.
struct SlowdownSigns {
  bool is_judged = false;
  Trend trend = Trend::inconclusive;  // these two hold if there is no slowdown
  std::string remark;
  std::optional<FittedLine> line;
  std::optional<SlowdownSuspicion> suspicion;
  SlowdownShape shape = SlowdownShape::rise;
  // Copies make the same early calls, so a test cannot prove a rise that may be owed to which calls those
  // are.
  bool may_be_chance = false;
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
