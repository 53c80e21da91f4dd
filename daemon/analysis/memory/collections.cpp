#include "analysis/memory/collections.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace heapsoak {

Series series_of_readings(std::span<const Sample> samples, Figure Sample::*figure) {
  std::vector<Sample> fresh;
  Figure readings;
  for (const Sample& each : samples) {
    // Release 0.2.0 stored the figure only where it was new.
    if (each.*figure &&
        (std::exchange(readings, each.runtime_readings) != each.runtime_readings || !readings))
      fresh.push_back(each);
  }
  return series_of_figure(fresh, figure);
}

Series floors_between_collections(std::span<const Sample> samples, std::span<const Sample> counts) {
  Series floors;
  Figure summed;
  Figure collections;
  for (const Sample& each : counts) {
    if (samples.empty() || each.age < samples.front().age || !each.live_bytes) continue;
    const Point low{static_cast<double>(each.age),
                    *(each.lowest_live_bytes ? each.lowest_live_bytes : each.live_bytes).number()};
    const bool is_new = each.runtime_collections && collections && collections != each.runtime_collections;
    if (each.runtime_collections) collections = each.runtime_collections;
    if (is_new) floors.push_back(low);
    if (floors.empty()) continue;
    // Several are never all at their low points at once.
    const bool is_sum = each.processes.value_or(1) > 1 && each.collected_malloc_bytes;
    if (is_sum) summed = each.collected_malloc_bytes;
    floors.back().value = summed ? *summed.number() : std::min(floors.back().value, low.value);
  }
  return floors;
}

bool is_enough_to_judge(const Series& collections, const Series& whole) {
  if (collections.size() < threshold::fewest_collections || whole.empty()) return false;
  const double last_interval = collections.back().time - collections[collections.size() - 2].time;
  return whole.back().time - collections.back().time <=
         std::max(2 * last_interval,
                  threshold::share_without_collection * (whole.back().time - whole.front().time));
}

// A few are rising if each of their later half left clearly more than the one before.
Course course_of_collections(Course course) {
  const Series& kept = course.series;
  course.limit = limit_growth(kept);
  if (kept.size() >= threshold::ample_collections) {
    course.trend = detect_trend(kept, {0, course.least_growth});
    if (course.trend.trend != Trend::inconclusive || kept.size() >= 2 * threshold::ample_collections)
      return course;
  }
  const std::span<const Point> later =
      std::span(kept).last(std::max(threshold::fewest_collections, kept.size() / 2 + 1));
  const double gain = later.back().value - later.front().value;
  const double span = later.back().time - later.front().time;
  const double slope = gain / span;
  const bool keeps_pace = std::ranges::adjacent_find(later, [&](const Point& one, const Point& next) {
                            return next.value - one.value <= slope * (next.time - one.time) / 2;
                          }) == later.end();
  const auto intervals = static_cast<double>(later.size() - 1);
  const bool is_ample = kept.size() >= threshold::ample_collections;
  if (!is_ample && gain < course.least_growth / 2) {
    course.trend = {.trend = Trend::steady, .slope = slope};
  } else if (keeps_pace && gain >= std::max(course.least_growth, threshold::growth_of_few_collections *
                                                                     std::pow(2 / intervals, 2))) {
    course.trend = {.trend = Trend::rising,
                    .slope = slope,
                    .fitted_from = later.front().time,
                    .fitted_to = later.back().time};
  } else if (!is_ample) {
    course.trend = {.more_time_needed = course.length(),
                    .reason = "it has grown, over too few collections to be sure"};
  }
  if (!course.limit)
    course.limit = {std::max(slope, 0.0), std::max(slope, 0.0),
                    std::max(slope, 0.0) + course.least_growth / span};
  return course;
}

}  // namespace heapsoak
