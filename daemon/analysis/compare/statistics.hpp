#pragma once

#include "analysis/paired.hpp"
#include "record/timings.hpp"

// Intervals over heats. Calls of one process share its layout in memory and its luck with the machine, so
// each process counts as one observation, however many calls it made.
namespace heapsoak::compare {

using paired::Estimate;

enum class Difference { none, faster, slower };

inline constexpr std::array<std::string_view, 3> difference_names{"none", "faster", "slower"};

// One time over another, with its 95% interval.
struct Ratio : Estimate {
  Difference difference = Difference::none;  // decided at 99%
  paired::Answer answer = paired::Answer::not_known;
};

enum class Average { median, mean };

// The time of a call, in ticks. Nothing if fewer than two processes timed one.
std::optional<Estimate> time_of(const Heats& heats, Average average = Average::median);

// One for each heat in which both had turns of the same rounds, which met the same noise.
std::vector<double> ratios_of(const Heats& heats, const Heats& other, Average average);

// From one ratio for each pair of processes. Nothing if there are fewer than two.
std::optional<Ratio> ratio_from(const std::vector<double>& ratios);

inline std::optional<Ratio> ratio_of(const Heats& heats, const Heats& other,
                                     Average average = Average::median) {
  return ratio_from(ratios_of(heats, other, average));
}

}  // namespace heapsoak::compare
