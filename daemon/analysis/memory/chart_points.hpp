#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

// One point of a cell's charts.
struct ChartPoint {
  SampleStretch stretch;
  ResidentAccountParts account;  // of the stretch's fullest sample
};

// A cell's whole life in at most `most_points`, with every extreme.
std::vector<ChartPoint> chart_points_of(const CellRecord& cell, std::size_t most_points);

// The same for the process that counts, as far as the cell has come. A twin has samples of its own.
std::vector<SampleStretch> live_chart_points_of(const CellRecord& cell, std::size_t most_points);

}  // namespace heapsoak
