#include "analysis/compare/statistics.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>
#include "base/median.hpp"

namespace heapsoak::compare {
namespace {

// The widest bucket of a histogram. Two steady times on either side of a bucket's edge would look this far
// apart in every heat.
constexpr double finest_difference = 1.0 / 32;
constexpr std::size_t fewest_to_trim = 10;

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

// On logarithms, since noise multiplies a time. A shared machine spoils the odd process altogether, so where
// there are enough a fifth is trimmed from each end. That is Tukey and McLaughlin's interval, or with nothing
// trimmed Student's.
Estimate interval_of(std::vector<double> figures, double confidence) {
  for (double& figure : figures) figure = std::log(figure);
  std::ranges::sort(figures);
  const std::size_t trimmed = figures.size() >= fewest_to_trim ? figures.size() / 5 : 0;
  const std::span<const double> middle = std::span(figures).subspan(trimmed, figures.size() - 2 * trimmed);
  const auto count = static_cast<double>(figures.size());
  const auto kept = static_cast<double>(middle.size());
  const double mean = std::reduce(middle.begin(), middle.end()) / kept;
  for (double& figure : figures) figure = std::clamp(figure, middle.front(), middle.back());
  const double clamped_mean = std::reduce(figures.begin(), figures.end()) / count;
  double squares = 0;
  for (const double figure : figures) squares += std::pow(figure - clamped_mean, 2);
  const double reach = boost::math::quantile(boost::math::students_t(kept - 1), (1 + confidence) / 2) *
                       std::sqrt(squares / (kept - 1) / kept);
  return {std::exp(mean), std::exp(mean - reach), std::exp(mean + reach)};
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

Ratio with_difference(const Estimate& estimate, const Estimate& sure) {
  Ratio ratio{estimate, Difference::none};
  if (sure.high < 1 && sure.value < 1 / (1 + finest_difference)) ratio.difference = Difference::faster;
  if (sure.low > 1 && sure.value > 1 + finest_difference) ratio.difference = Difference::slower;
  return ratio;
}

}  // namespace

std::optional<Estimate> estimate_from(const std::vector<double>& figures, double confidence) {
  return figures.size() >= 2 ? std::optional(interval_of(figures, confidence)) : std::nullopt;
}

std::optional<Estimate> time_of(const Heats& heats, Average average) {
  std::vector<double> times;
  for (const HeatProcess& process : heats) {
    if (process.turns.empty()) continue;
    if (const std::optional<double> time = average_of(process.steady_latency(), average))
      times.push_back(*time);
  }
  return estimate_from(times);
}

std::optional<Estimate> ratio_at(const Heats& heats, const Heats& other, Average average, double confidence) {
  std::vector<double> ratios;
  for (std::size_t heat = 0; heat < std::min(heats.size(), other.size()); ++heat) {
    if (const std::optional<double> ratio = ratio_in_heat(heats[heat], other[heat], average))
      ratios.push_back(*ratio);
  }
  return ratios.size() >= 2 ? std::optional(interval_of(ratios, confidence)) : std::nullopt;
}

std::optional<Ratio> ratio_of(const Heats& heats, const Heats& other, Average average) {
  const std::optional<Estimate> estimate = ratio_at(heats, other, average, 0.95);
  if (!estimate) return std::nullopt;
  return with_difference(*estimate, *ratio_at(heats, other, average, 0.99));
}

std::optional<Ratio> ratio_from(const std::vector<double>& ratios) {
  const std::optional<Estimate> estimate = estimate_from(ratios);
  return estimate ? std::optional(with_difference(*estimate, *estimate_from(ratios, 0.99))) : std::nullopt;
}

}  // namespace heapsoak::compare
