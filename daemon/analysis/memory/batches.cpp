#include "analysis/memory/batches.hpp"

#include "analysis/verdict/thresholds.hpp"

#include <algorithm>

namespace heapsoak {
namespace {

struct Fall {
  std::size_t peak = 0;
  std::size_t trough = 0;
};

// Those of over half of the series' range.
std::vector<Fall> deep_falls_in(const Series& live) {
  const auto [lowest, highest] = std::ranges::minmax(live, {}, &Point::value);
  const double deep = (highest.value - lowest.value) / 2;
  std::vector<Fall> falls;
  for (std::size_t at = 1, peak = 0; at < live.size(); ++at) {
    if (live[at].value >= live[peak].value) peak = at;
    if (live[peak].value - live[at].value <= deep) continue;
    while (at + 1 < live.size() && live[at + 1].value < live[at].value) ++at;
    falls.push_back({peak, at});
    peak = at;
  }
  return falls;
}

double pace_between(const Point& from, const Point& to) {
  return (to.value - from.value) / (to.time - from.time);
}

// What it may have gained between the two samples to either side of its end.
double unseen_around(const Series& series, const Fall& fall, double pace) {
  return pace * (series[fall.trough].time - series[fall.trough - 1].time);
}

// Before the first trough, the series' start stands in for one.
TrendOfTroughs weigh_troughs(const Series& series, const std::vector<Fall>& falls, double pace,
                             double least) {
  const Fall& latest = falls.back();
  const Point& first = series[falls.size() > 1 ? falls.front().trough : 0];
  const Point& last = series[latest.trough];
  const double late_by = unseen_around(series, latest, pace);
  const double slack = std::max(
      least, late_by + (series[latest.peak].value - last.value) * threshold::share_of_batch_that_stays);
  const double gain = last.value - first.value;
  const double length = last.time - first.time;
  const auto teeth = static_cast<double>(std::max<std::size_t>(1, falls.size() - 1));
  const double steepest = (std::max(gain, 0.0) + std::max(least, late_by)) / length;
  TrendResult trend{.trend = Trend::steady,
                    .slope = gain / length,
                    .slope_low = (gain - slack) / length,
                    .slope_high = steepest,
                    .reason = "it rises in batches, and falls back",
                    .fitted_from = first.time,
                    .fitted_to = last.time};
  // A series that began in the middle of a batch tells nothing of the floor before.
  if (gain <= slack && (falls.size() > 1 || gain >= -slack)) return {trend, steepest};
  const auto leaves_no_more = [&](const Fall& one, const Fall& next) {
    return series[next.trough].value - series[one.trough].value < gain / teeth / 3;
  };
  if (falls.size() >= 3 && std::ranges::adjacent_find(falls, leaves_no_more) == falls.end()) {
    trend.trend = Trend::rising;
    trend.reason = "each batch leaves more";
  } else {
    trend.trend = Trend::inconclusive;
    trend.more_time_needed = 2 * length / teeth;
    trend.reason = "it rises and falls in batches, and too few have ended to tell whether each leaves more";
  }
  return {trend, steepest};
}

}  // namespace

std::optional<TrendOfTroughs> trend_under_batches(const Series& series, const TrendResult& rise,
                                                  double least) {
  const std::vector<Fall> falls = deep_falls_in(series);
  const auto was_seen_through = [&](const Fall& each) {
    return series[each.peak].time > rise.fitted_from && series[each.trough].time < rise.fitted_to;
  };
  if (falls.empty() || std::ranges::any_of(falls, was_seen_through)) return std::nullopt;
  const Point& start = series[falls.size() > 1 ? falls[falls.size() - 2].trough : 0];
  const Point& top = series[falls.back().peak];
  if (top.time <= start.time) return std::nullopt;
  const double pace = pace_between(start, top);
  const auto size_of = [&](const Fall& each) { return series[each.peak].value - series[each.trough].value; };
  const Fall largest = std::ranges::max(falls, {}, size_of);
  const double batch = size_of(largest) + unseen_around(series, largest, pace);
  if (size_of(largest) < least ||
      series.back().value - series[falls.back().trough].value > batch * threshold::batch_size_factor)
    return std::nullopt;
  // A slow leak may follow a start that was large.
  if (falls.size() < threshold::fewest_collections &&
      rise.slope.value_or(0) * threshold::batch_pace_factor < pace)
    return std::nullopt;
  return weigh_troughs(series, falls, pace, least);
}

bool was_freed_before_exit(const Series& live, double bytes_left) {
  const double rise = std::ranges::max(live, {}, &Point::value).value - live.front().value;
  return bytes_left - std::min(live.front().value, threshold::usually_left_at_exit) <=
         rise * threshold::share_of_batch_that_stays;
}

Series troughs_of_batches(const Series& live, double least_bytes) {
  const std::vector<Fall> falls = deep_falls_in(live);
  if (falls.empty()) return {};
  const double low = live[falls.back().trough].value;
  const double batch = live[falls.back().peak].value - low;
  if (batch < least_bytes || live.back().value - low > batch * threshold::batch_size_factor) return {};
  // A slow leak may follow a start that was large.
  const Point& last_trough = live[falls.back().trough];
  const std::size_t start = falls.size() > 1 ? falls[falls.size() - 2].trough : 0;
  if (start == falls.back().peak ||
      (live.back().time > last_trough.time && falls.size() < threshold::fewest_collections &&
       pace_between(last_trough, live.back()) * threshold::batch_pace_factor <
           pace_between(live[start], live[falls.back().peak])))
    return {};
  Series troughs;
  for (const Fall& each : falls) troughs.push_back(live[each.trough]);
  return troughs;
}

std::optional<double> slope_under_batches(const Series& live, double least_bytes) {
  const std::vector<Fall> falls = deep_falls_in(live);
  if (falls.empty() || falls.size() > threshold::most_batches || falls.front().peak < 10) return std::nullopt;
  // The first samples also hold the program's start, so the batch's beginning is found from later ones.
  const Point& top = live[falls.front().peak];
  const Point& early = live[falls.front().peak / 5];
  const double pace = pace_between(early, top);
  const double base = std::max(live.front().value, early.value - pace * (early.time - live.front().time));
  const double batch = top.value - base;
  const auto is_back = [&](const Fall& fall) {
    const double made_since = pace * (live[fall.trough].time - live[fall.trough - 1].time);
    return live[fall.trough].value - made_since - base <=
           std::max(least_bytes, batch * threshold::share_of_batch_that_stays);
  };
  if (pace <= 0 || !std::ranges::all_of(falls, is_back) ||
      std::ranges::max(live, {}, &Point::value).value - base > batch * threshold::batch_size_factor)
    return std::nullopt;
  // A slow leak may follow a start that was large.
  const Point& last_trough = live[falls.back().trough];
  if (live.back().value - last_trough.value > least_bytes &&
      pace_between(last_trough, live.back()) * threshold::batch_pace_factor < pace)
    return std::nullopt;
  // All that was left after the last fall may be a leak's.
  return std::max(least_bytes, last_trough.value - live.front().value) /
         (last_trough.time - live.front().time);
}

}  // namespace heapsoak
