#pragma once

#include "analysis/memory/memory_series.hpp"
#include "record/finding.hpp"

namespace heapsoak {

// What is rising, for a finding to look ahead from.
struct Rise {
  const Series& series;         // in bytes, by age
  std::span<const Point> work;  // what the program has done by each age, unless its age tells
  double slope;
  std::optional<double> most_further_bytes;  // that it can add to the resident size, if that is known
  std::optional<double> own_limit;           // on the series itself
};

// Adds the forecast and the time to the limit to a finding of growth. `ages_per_second` is the cell's pace.
void add_outlook(Finding& finding, const CellRecord& cell, const Rise& rise, double resident_bytes,
                 double ages_per_second);

}  // namespace heapsoak
