#pragma once

#include "analysis/memory/memory_series.hpp"

// A job gathers its results, and frees them when it is done. Until then its live bytes rise just as a leak's
// do.
namespace heapsoak {

// True if what a program has left allocated at its exit is too little to account for the rise of `live`.
bool was_freed_before_exit(const Series& live, double bytes_left);

// If `live` has risen and come all the way back a few times, and now does no more than rise again: the
// steepest leak that could lie under that. The detector would take so few falls for restarts. Less than
// `least_bytes` is no leak.
std::optional<double> slope_under_batches(const Series& live, double least_bytes);

// The low points after each deep fall. Empty if
// the series has since risen well above the top of its last batch.
Series troughs_of_batches(const Series& live, double least_bytes);

struct TrendOfTroughs {
  TrendResult trend;
  double steepest = 0;  // leak that could lie under the batches
};

// If all that the detector has seen `rise` is one batch, like others that have fallen back: what their low
// points do. Less than `least` is no growth.
std::optional<TrendOfTroughs> trend_under_batches(const Series& series, const TrendResult& rise,
                                                  double least);

}  // namespace heapsoak
