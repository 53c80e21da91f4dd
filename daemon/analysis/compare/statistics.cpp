#include "analysis/compare/statistics.hpp"

#include <algorithm>
#include <cmath>

#include "base/median.hpp"

namespace heapsoak::compare {
namespace {

// The widest bucket of a histogram. Two steady times on either side of a bucket's edge would look this far
// apart in every heat.
constexpr double finest_difference = 1.0 / 32;

// The calls of the median's bucket are taken to be spread evenly over it.
std::optional<double> interpolated_median(const Histogram& times) {
  double left = static_cast<double>(times.count()) / 2;
  for (const BucketCount& entry : times.buckets) {
    const auto count = static_cast<double>(entry.count);
    if (left <= count) {
      const double width = entry.bucket < 64 ? 1 : std::ldexp(1.0, static_cast<int>(entry.bucket / 32) - 1);
      return bucket_middle(entry.bucket) + (left / count - 0.5) * width;
    }
    left -= count;
  }
  return std::nullopt;
}

// Nothing for calls that are too short for the clock.
std::optional<double> average_of(const Histogram& times, Average average) {
  const std::optional<double> ticks = average == Average::median ? interpolated_median(times) : times.mean();
  return ticks > 0 ? ticks : std::nullopt;
}

std::optional<double> ratio_in_heat(const HeatProcess& one, const HeatProcess& other, Average average) {
  std::vector<double> logarithms;
  for (std::size_t round = 0; round < std::min(one.turns.size(), other.turns.size()); ++round) {
    const std::optional<double> own = average_of(one.turns[round], average);
    const std::optional<double> others = average_of(other.turns[round], average);
    if (own && others) logarithms.push_back(std::log(*own / *others));
  }
  const std::optional<double> middle = median_of(logarithms);
  return middle ? std::optional(std::exp(*middle)) : std::nullopt;
}

}  // namespace

std::optional<Estimate> time_of(const Heats& heats, Average average) {
  std::vector<double> times;
  for (const HeatProcess& process : heats) {
    if (process.turns.empty()) continue;
    if (const std::optional<double> time = average_of(process.steady_latency(), average))
      times.push_back(*time);
  }
  return paired::estimate(times);
}

std::vector<double> ratios_of(const Heats& heats, const Heats& other, Average average) {
  std::vector<double> ratios;
  for (std::size_t heat = 0; heat < std::min(heats.size(), other.size()); ++heat) {
    if (const std::optional<double> ratio = ratio_in_heat(heats[heat], other[heat], average))
      ratios.push_back(*ratio);
  }
  return ratios;
}

std::optional<Ratio> ratio_from(const std::vector<double>& ratios) {
  const std::optional<Estimate> estimate = paired::estimate(ratios);
  if (!estimate) return std::nullopt;
  const paired::Answer less = paired::compare(ratios, {1 / (1 + finest_difference)});
  const paired::Answer more = paired::compare(ratios, {1 + finest_difference});
  if (less == paired::Answer::different) return Ratio{*estimate, Difference::faster, less};
  if (more == paired::Answer::different) return Ratio{*estimate, Difference::slower, more};
  return Ratio{*estimate, Difference::none, less == more ? less : paired::Answer::not_known};
}

}  // namespace heapsoak::compare
