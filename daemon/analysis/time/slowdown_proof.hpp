#pragma once

#include <optional>
#include <vector>

// Every figure here is a ratio: the aged process's typical call over a young copy's.
namespace heapsoak {

struct SlowdownSuspicion {
  double bar = 0;    // a slowdown's ratio is at least this
  double floor = 0;  // and must be beyond doubt above this
};

enum class TestOutcome { confirmed, refuted, undecided };

// A median with its 99% interval, which assumes nothing about the noise.
struct MedianRange {
  double low = 0;
  double median = 0;
  double high = 0;
};

// Nothing if there are too few.
std::optional<MedianRange> median_range(std::vector<double> ratios);

TestOutcome weigh_test(const SlowdownSuspicion& suspicion, const std::vector<double>& ratios);

}  // namespace heapsoak
