#include "analysis/memory/known_share.hpp"

#include <algorithm>
#include <cmath>

namespace heapsoak {
namespace {

constexpr double deviations_of_known_share = 3;
// Blocks from before a fork, and those in the table's overflow, are not where their stacks say.
constexpr double slack_of_sampled_sum = 0.05;

// One side of the levels, at the times of the part.
struct SampledSide {
  Series series;
  double gain = 0;
  double variance = 0;  // of that gain
};

// The variance of its changes over an eighth of its length.
double wander_of(const Series& series) {
  const std::size_t lag = series.size() / 8 + 1;
  if (series.size() <= lag) return 0;
  double sum = 0;
  double squares = 0;
  for (std::size_t index = lag; index < series.size(); ++index) {
    const double change = series[index].value - series[index - lag].value;
    sum += change;
    squares += change * change;
  }
  const auto count = static_cast<double>(series.size() - lag);
  return squares / count - std::pow(sum / count, 2);
}

SampledSide side_of(const Series& part, const KnownCourse& course, SampledAmount KnownLevel::*side) {
  Series levels;
  for (const KnownLevel& each : course.levels)
    levels.push_back({static_cast<double>(each.age), static_cast<double>((each.*side).amount)});
  SampledSide result{.series = part};
  for (Point& point : result.series) point.value = 0;
  result.series = less_multiple_of(result.series, -1, levels);
  if (result.series.empty()) return result;
  const auto at = [&](double time) -> const SampledAmount& {
    const auto age = static_cast<std::int64_t>(time);
    return (*std::ranges::lower_bound(course.levels, age, {}, &KnownLevel::age)).*side;
  };
  const SampledAmount& first = at(result.series.front().time);
  const SampledAmount& last = at(result.series.back().time);
  result.gain = gain_of(result.series);
  // A stack tells of the samples that it has lost only while it has others, so where stacks come and go only
  // their sum shows it.
  result.variance = std::max(std::abs(last.variance - first.variance) + 2 * std::min(first.churn, last.churn),
                             std::min(wander_of(result.series), first.variance + last.variance));
  return result;
}

}  // namespace

// The rest can be had in two ways: as the part less the known sites, and as the sum of all other sites. Each
// is as good as what it samples is quiet, so they are weighed by that, as long as they agree.
std::optional<KnownShare> known_share_of(const Series& part, const KnownCourse& course) {
  const SampledSide known = side_of(part, course, &KnownLevel::known);
  const SampledSide other = side_of(part, course, &KnownLevel::other);
  if (known.series.size() < 2 || 4 * known.series.size() < 3 * part.size()) return std::nullopt;
  const double gain = part[known.series.size() - 1].value - part.front().value;
  const auto weight = static_cast<double>(course.sample_weight);
  // Too few samples by chance would also show too little of their own variance.
  const double known_variance =
      std::max(known.variance, known.gain < 10 * weight ? weight * (gain - other.gain) : 0);
  const double unexplained = gain - known.gain - other.gain;
  const bool agrees =
      std::abs(unexplained) <= deviations_of_known_share * std::sqrt(known_variance + other.variance) +
                                   slack_of_sampled_sum * std::abs(gain);
  // Mappings need not be resident, so the other sites get all that they could have.
  const bool claims_too_much = !agrees && unexplained < 0;
  const double trust_in_others = claims_too_much ? 1
                                 : agrees && known_variance > 0
                                     ? known_variance / (known_variance + other.variance)
                                     : 0;
  const double scale = claims_too_much && other.gain > gain ? std::max(gain, 0.0) / other.gain : 1;
  KnownShare share;
  for (std::size_t index = 0; index < known.series.size(); ++index) {
    const double by_subtraction =
        part[index].value - (known.series[index].value - known.series.front().value);
    const double by_others =
        part.front().value + scale * (other.series[index].value - other.series.front().value);
    share.rest.push_back({part[index].time, std::lerp(by_subtraction, by_others, trust_in_others)});
    share.changes.push_back({part[index].time, part[index].value - share.rest.back().value});
  }
  share.amount = gain_of(share.changes);
  const double variance = std::pow(1 - trust_in_others, 2) * known_variance +
                          std::pow(trust_in_others * scale, 2) * other.variance;
  share.error = deviations_of_known_share * std::max(std::sqrt(variance), weight);
  if (known.gain <= 0) share.amount = 0;
  return share;
}

}  // namespace heapsoak
