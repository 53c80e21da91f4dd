#pragma once

#include "record/timings.hpp"

// Intervals over heats. Calls of one process share its layout in memory and its luck with the machine, so
// each process counts as one observation, however many calls it made.
namespace heapsoak::compare {

// With its 95% interval.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

enum class Difference { none, faster, slower };

inline constexpr std::array<std::string_view, 3> difference_names{"none", "faster", "slower"};

// One time over another.
struct Ratio : Estimate {
  Difference difference = Difference::none;  // decided at 99%
};

enum class Average { median, mean };

// The time of a call, in ticks. Nothing if fewer than two processes timed one.
std::optional<Estimate> time_of(const Heats& heats, Average average = Average::median);

// From turns of the same rounds, which met the same noise. Nothing if fewer than two heats have such a pair.
std::optional<Ratio> ratio_of(const Heats& heats, const Heats& other, Average average = Average::median);

// From one ratio for each pair of processes.
std::optional<Ratio> ratio_from(const std::vector<double>& ratios);
// The same ratio as ratio_of, with an interval of another confidence.
std::optional<Estimate> ratio_at(const Heats& heats, const Heats& other, Average average, double confidence);

// The trimmed geometric mean of positive figures, one for each process. Nothing if there are fewer than two.
std::optional<Estimate> estimate_from(const std::vector<double>& figures, double confidence = 0.95);

}  // namespace heapsoak::compare
