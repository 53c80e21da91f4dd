#include "analysis/trend/detector.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/trend/growth.hpp"
#include "analysis/trend/levels.hpp"
#include "analysis/trend/restarts.hpp"
#include "analysis/trend/stairs.hpp"
#include "analysis/trend/warning_shapes.hpp"

namespace heapsoak {
namespace trend {
namespace {

constexpr std::size_t fewest_samples = 10;
// With fewer samples, finding no growth says little unless the interval rules it out as well.
constexpr std::size_t ample_samples = 20;

TrendResult too_few(std::size_t count) {
  TrendResult result;
  result.reason =
      "too few samples: " + std::to_string(count) + " of the " + std::to_string(fewest_samples) + " needed";
  if (count > 1) {
    result.more_time_needed = static_cast<double>(fewest_samples - count) / static_cast<double>(count - 1);
  }
  return result;
}

// Results are worked out for a series from time 0 to time 1.
TrendResult over_length(TrendResult result, double start, double length) {
  for (std::optional<double>* slope : {&result.slope, &result.slope_low, &result.slope_high}) {
    if (*slope) **slope /= length;
  }
  if (result.more_time_needed) *result.more_time_needed *= length;
  for (double* time : {&result.fitted_from, &result.fitted_to}) *time = start + *time * length;
  return result;
}

double level_of(ObservationView samples) { return std::abs(median_value(block_medians(samples, 15))); }

Threshold threshold_for(double level, const TrendOptions& options) {
  // The last term keeps rounding in the values from counting as growth.
  return {std::max({options.min_growth * level, options.min_absolute_growth, 1e-12 * level}),
          options.min_absolute_growth};
}

// A sawtooth that is sampled almost in step with itself seems to drift, by up to its climb in one interval.
double aliasing(ObservationView samples) {
  std::vector<double> changes(samples.size() - 1);
  for (std::size_t i = 0; i < changes.size(); ++i) changes[i] = samples[i + 1].value - samples[i].value;
  return std::abs(*median_of(changes));
}

// The low and the high tenth.
std::pair<double, double> envelope_of(ObservationView samples) {
  Observations sorted(samples.begin(), samples.end());
  std::ranges::sort(sorted, {}, &Observation::value);
  const std::size_t tenth = sorted.size() / 10;
  return {sorted[tenth].value, sorted[sorted.size() - 1 - tenth].value};
}

// Blocks that are almost in step with a sawtooth drift through its whole height. Growth moves its low points
// or its tops as well.
bool is_beat(ObservationView samples, const Window& window) {
  const ObservationView judged = from_place(samples, window.levels.front().place);
  const std::size_t third = judged.size() / 3;
  if (third < ample_samples) return false;
  const double gain =
      window.drift.slope() * (judged[judged.size() - 1 - third / 2].time - judged[third / 2].time);
  const auto [early_low, early_top] = envelope_of(judged.first(third));
  const auto [late_low, late_top] = envelope_of(judged.last(third));
  return std::min(early_top - early_low, late_top - late_low) > gain &&
         std::max(late_low - early_low, late_top - early_top) < gain / 3;
}

// The longest window from `first` on that no shorter one contradicts: its slope is the present one.
const Window& present_window(const std::vector<Window>& windows, std::size_t first, double direction) {
  std::size_t chosen = first;
  for (std::size_t i = first + 1; i < windows.size(); ++i) {
    const Drift& shorter = windows[i].drift;
    if (direction != 0 && direction * shorter.slope() < 3 * shorter.error()) continue;
    if (std::abs(shorter.slope() - windows[chosen].drift.slope()) > 3 * shorter.error()) chosen = i;
  }
  return windows[chosen];
}

const char* reason_for(Growth growth) {
  switch (growth) {
    case Growth::too_small:
      return "it grows by less than the least that counts";
    case Growth::steps:
      return "it rose in a step or two, and is level between them";
    case Growth::stopped:
      return "it grew, and has levelled off";
    case Growth::levelling_off:
      return "it has grown, but may be levelling off";
    case Growth::unproven:
      return "it has grown, but not yet by clearly more than it wanders";
    case Growth::lasting:
      return "it keeps growing";
    case Growth::none:
      break;
  }
  return "no lasting growth beyond its own variation";
}

TrendResult describe(Trend trend, const Window& window, const char* reason) {
  const Drift& drift = window.drift;
  TrendResult result{trend,        drift.slope(), drift.quantile(0.025), drift.quantile(0.975),
                     std::nullopt, reason};
  result.fitted_from = window.levels.front().time;
  result.fitted_to = 1;
  if (drift.error() < 1e-90) result.slope_low = result.slope_high = result.slope;
  // Stairs that never go down are proven by their number, which the noise model knows nothing of.
  if (trend == Trend::rising) result.slope_low = std::max(*result.slope_low, 0.0);
  if (trend == Trend::falling) result.slope_high = std::min(*result.slope_high, 0.0);
  return result;
}

GrowthEvidence weigh_decline(Observations levels, Threshold threshold) {
  for (Observation& level : levels) level.value = -level.value;
  return weigh_growth(levels, make_windows(levels), threshold);
}

TrendResult judge_life(ObservationView samples, const TrendOptions& options) {
  const Observations levels = find_levels(samples);
  const std::vector<Window> windows = make_windows(levels);
  if (windows.empty()) return {.more_time_needed = 1, .reason = "the samples are bunched at too few times"};
  Threshold threshold = threshold_for(level_of(samples), options);
  threshold.seen = std::max(threshold.seen, aliasing(samples));

  const GrowthEvidence rise = weigh_growth(levels, windows, threshold);
  if (rise.growth >= Growth::levelling_off && is_beat(samples, windows[rise.window]))
    return describe(Trend::steady, windows.front(), "neither its low points nor its tops rise");
  if (rise.growth == Growth::lasting) {
    return describe(Trend::rising, present_window(windows, rise.window, 1), reason_for(rise.growth));
  }
  if (rise.growth >= Growth::levelling_off) {
    TrendResult result =
        describe(Trend::inconclusive, present_window(windows, rise.window, 0), reason_for(rise.growth));
    result.more_time_needed = rise.wait;
    return result;
  }
  if (rise.growth == Growth::none) {
    const GrowthEvidence fall = weigh_decline(levels, threshold);
    if (fall.growth == Growth::lasting) {
      return describe(Trend::falling, present_window(windows, fall.window, -1), "it keeps shrinking");
    }
  }
  TrendResult result = describe(Trend::steady, present_window(windows, 0, 0), reason_for(rise.growth));
  if (samples.size() < ample_samples && *result.slope > threshold.over_series / 2 &&
      *result.slope_high > 2 * threshold.over_series) {
    result.trend = Trend::inconclusive;
    result.reason = "too few samples for how much they vary";
    result.more_time_needed = static_cast<double>(ample_samples) / static_cast<double>(samples.size()) - 1;
  }
  return result;
}

TrendResult judge_part(ObservationView life, const TrendOptions& options) {
  return over_length(judge_life(stretch(life), options), life.front().time, length_of(life));
}

TrendResult in_doubt(TrendResult result, double wait, const char* reason) {
  result.trend = Trend::inconclusive;
  result.more_time_needed = wait;
  result.reason = reason;
  return result;
}

// The latest life speaks for the series, unless it is too young to have got past its warm-up.
TrendResult judge_lives(ObservationView samples, const TrendOptions& options) {
  const double level = level_of(samples);
  Lives found = split_lives(samples, std::max(0.1 * level, 2 * threshold_for(level, options).over_series));
  std::vector<ObservationView>& lives = found.parts;
  const bool restarted = lives.size() > 1;
  std::erase_if(lives,
                [](ObservationView life) { return life.size() < fewest_samples || length_of(life) <= 0; });
  if (!restarted || lives.empty()) return judge_life(samples, options);
  const double longest = length_of(std::ranges::max(lives, {}, length_of));
  std::erase_if(lives, [&](ObservationView life) { return length_of(life) < 0.47 * longest; });

  TrendResult result = judge_part(lives.back(), options);
  if (found.doubtful) {
    TrendResult whole = judge_life(samples, options);
    if (whole.trend == Trend::rising || result.trend != Trend::rising) return whole;
    return in_doubt(result, longest, "it grows between drops, which may be restarts or a collector's");
  }
  if (result.trend == Trend::rising && lives.size() > 1) {
    const ObservationView before = lives[lives.size() - 2];
    const auto end_level = [](ObservationView life) { return median_value(life.last(life.size() / 10 + 1)); };
    if (end_level(lives.back()) <= end_level(before) && judge_part(before, options).trend == Trend::steady) {
      return in_doubt(result, longest, "it is growing back towards a level that it kept before");
    }
  }
  const bool latest = &lives.back().back() == &samples.back();
  result.reason =
      (latest ? "since its last restart or drop, " : "before its last restart or drop, ") + result.reason;
  return result;
}

// A service that is killed for its leak and started again looks just like a job that frees all at its end.
TrendResult judge_loop(ObservationView samples, const TrendOptions& options, TrendResult steady) {
  const std::vector<ObservationView> climbs = climbs_ending_in_falls(samples);
  const auto is_long_climb = [&](ObservationView climb) {
    return climb.size() >= fewest_samples && length_of(climb) >= *options.shortest_life &&
           judge_part(climb, options).trend == Trend::rising;
  };
  // The series may begin in the middle of the first.
  if (climbs.empty() || options.has_restarted == false ||
      !std::ranges::all_of(std::span(climbs).subspan(1), is_long_climb))
    return steady;
  TrendResult result = judge_part(climbs.back(), options);
  result.reason = "it climbs in each life, until the process is restarted";
  if (options.has_restarted) return result;
  result.trend = Trend::inconclusive;
  result.reason =
      "it climbs and falls by three quarters, again and again: a leak in a process that is restarted, or a job that frees all at its end";
  return result;
}

// Values are brought near 1 by a power of two, which is exact, so that their squares stay in range.
TrendResult judge_scaled(Observations samples, TrendOptions options) {
  double largest = 0;
  for (const Observation& sample : samples)
    largest = std::max({largest, std::abs(sample.value), std::abs(sample.low)});
  const int exponent = largest > 0 ? std::ilogb(largest) : 0;
  for (Observation& sample : samples) {
    sample.value = std::ldexp(sample.value, -exponent);
    sample.low = std::ldexp(sample.low, -exponent);
  }
  options.min_absolute_growth = std::ldexp(options.min_absolute_growth, -exponent);
  TrendResult result = judge_lives(samples, options);
  if (result.trend == Trend::steady && options.shortest_life) result = judge_loop(samples, options, result);
  if (result.trend == Trend::steady &&
      has_late_climb(samples, threshold_for(level_of(samples), options).over_series)) {
    // The slope of the level part before it would mislead.
    result = in_doubt({}, 0.25, "it has lately risen far above its earlier level, and is still climbing");
  }
  for (std::optional<double>* slope : {&result.slope, &result.slope_low, &result.slope_high}) {
    if (*slope) **slope = std::ldexp(**slope, exponent);
  }
  return result;
}

bool is_finite(const Point& point) { return std::isfinite(point.time) && std::isfinite(point.value); }

}  // namespace
}  // namespace trend

TrendResult detect_trend(std::span<const Point> points, const TrendOptions& options) {
  std::vector<Point> repaired;
  if (!std::ranges::all_of(points, trend::is_finite) || !std::ranges::is_sorted(points, {}, &Point::time)) {
    std::ranges::copy_if(points, std::back_inserter(repaired), trend::is_finite);
    std::ranges::stable_sort(repaired, {}, &Point::time);
    points = repaired;
  }
  const double length = points.empty() ? 0 : points.back().time - points.front().time;
  if (points.size() > 1 && length == 0) return {.reason = "every sample has the same time"};
  if (points.size() < trend::fewest_samples)
    return trend::over_length(trend::too_few(points.size()), 0, length);
  const trend::Observations samples = trend::condense(points);
  // Condensed samples span 0 to 1.
  TrendOptions scaled = options;
  if (scaled.shortest_life) *scaled.shortest_life /= length;
  TrendResult result = trend::over_length(trend::judge_scaled(samples, scaled), points.front().time, length);
  if (result.trend == Trend::rising) return result;
  const double least_gain = trend::threshold_for(trend::level_of(samples), options).over_series;
  return trend::find_proportional_stairs(points, least_gain).value_or(result);
}

}  // namespace heapsoak
