#include "analysis/trend/growth_limit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "analysis/trend/drift.hpp"
#include "analysis/trend/levels.hpp"
#include "analysis/trend/shape.hpp"

namespace heapsoak {
namespace trend {
namespace {

// Several views and windows are tried, and the narrowest limit is taken, so each must be far surer than 99%.
constexpr double limit_confidence = 0.999;
constexpr double doubt_of_clear_rise = 0.002;
// A straight rise keeps this share of its earlier pace. A square root keeps less.
constexpr double share_of_pace_kept = 0.75;
// Of seven intervals. Fewer rises are steps.
constexpr double fewest_steady_rises = 4;

struct View {
  Observations levels;
  bool is_of_low_points = false;
  double blur = 0;  // by which its levels may be off, however many there are
  double likely = 0;
  double upper = HUGE_VAL;
};

// Steady growth is in every window, so the lowest limit holds. Only growth that began late is in the last
// alone.
View weigh_view(View view) {
  double late = 0;
  std::size_t size = 0;
  for (const double start : {warm_up_share, 0.3, 0.5, 0.7}) {
    const ObservationView window = from_place(view.levels, start);
    if (window.size() < fewest_levels || std::exchange(size, window.size()) == window.size()) continue;
    const Drift drift(window);
    const double margin = drift.quantile(limit_confidence) - drift.slope() + view.blur / length_of(window);
    const double slope = std::max(drift.slope(), 0.0);
    if (slope + margin < view.upper) std::tie(view.likely, view.upper) = std::pair(slope, slope + margin);
    late = slope - margin;
  }
  view.likely = std::max(view.likely, late);
  view.upper = std::max(view.upper, late);
  return view;
}

std::optional<double> steady_slope_of(const View& view, double start) {
  const ObservationView window = from_place(view.levels, start);
  if (window.size() < fewest_levels) return std::nullopt;
  const Drift drift(window);
  const double slope = drift.slope();
  if (drift.chance_below(0) >= doubt_of_clear_rise || slope * length_of(window) <= 2 * view.blur)
    return std::nullopt;
  const Observations coarse = block_medians(stretch(window), 8);
  const double share_of_intervals = static_cast<double>(coarse.size() - 1) / 7;
  const std::size_t half = window.size() / 2 + 1;
  const double earlier = least_squares_slope(window.first(half));
  const double later = least_squares_slope(window.last(half));
  const double last = least_squares_slope(window.last(std::max<std::size_t>(3, window.size() / 4)));
  const bool is_steady = count_rises(coarse) >= fewest_steady_rises * share_of_intervals &&
                         later >= share_of_pace_kept * earlier && last >= slope / 3;
  return is_steady ? std::optional(slope) : std::nullopt;
}

double largest_step_up(ObservationView levels, double slope) {
  double step = 0;
  for (std::size_t at = 1; at < levels.size(); ++at)
    step = std::max(step, gain_of(levels.subspan(at - 1, 2)) - slope * length_of(levels.subspan(at - 1, 2)));
  return step;
}

// A sawtooth that is sampled almost in step with itself seems to drift, by up to its climb in one interval.
double aliasing_of(ObservationView samples) {
  std::vector<double> changes;
  for (std::size_t at = 1; at < samples.size(); ++at) changes.push_back(gain_of(samples.subspan(at - 1, 2)));
  const bool has_falls = std::ranges::min(changes) < 0;
  return has_falls
             ? std::max(0.0, *median_of(changes) - gain_of(samples) / static_cast<double>(changes.size()))
             : 0;
}

}  // namespace
}  // namespace trend

std::optional<GrowthLimit> limit_growth(std::span<const Point> points, std::span<const Point> lows) {
  using namespace trend;
  if (points.size() <= fewest_levels || points.back().time <= points.front().time) return std::nullopt;
  const double length = points.back().time - points.front().time;
  const bool has_lows = lows.size() == points.size();
  const Observations samples = condense(points);
  const Observations low_samples = has_lows ? condense(lows) : samples;
  const double aliasing = aliasing_of(samples);
  View best = weigh_view({block_medians(samples, 32), false, aliasing});
  // Only a series that goes down as well as up has anything to see through.
  const bool falls = deepest_fall(from_place(samples, warm_up_share)) > 0 || has_lows;
  for (const std::size_t count : std::array<std::size_t, 4>{24, 12, 8, 6}) {
    if (!falls || samples.size() < 3 * count) continue;
    View floors = weigh_view({block_floors(low_samples, count), true, has_lows ? 0 : aliasing});
    // It must be much sharper, or choosing it would be choosing luck.
    if (floors.upper - floors.likely < (best.upper - best.likely) / 2) best = std::move(floors);
  }
  if (std::isinf(best.upper)) return std::nullopt;
  const double step = largest_step_up(from_place(best.levels, 0.25), best.likely);
  GrowthLimit limit{best.likely / length, best.upper / length,
                    std::max(2 * best.upper - best.likely, best.upper + 2 * step) / length};
  for (const double start : {0.25, 0.5}) {
    const std::optional<double> slope = steady_slope_of(best, start);
    if (!slope) continue;
    limit.steady = {*slope / length, best.is_of_low_points};
    for (const Observation& level : from_place(best.levels, warm_up_share))
      limit.steady->levels.push_back({points.front().time + level.time * length, level.value});
    break;
  }
  return limit;
}

std::optional<GrowthLimit> limit_growth_of_tops(std::span<const Point> points) {
  constexpr std::size_t blocks = 12;
  if (points.size() < 6 * blocks) return std::nullopt;
  std::vector<Point> tops;
  for (std::size_t block = 0; block < blocks; ++block) {
    const std::size_t first = block * points.size() / blocks;
    const auto own = points.subspan(first, (block + 1) * points.size() / blocks - first);
    tops.push_back(std::ranges::max(own, {}, &Point::value));
  }
  return limit_growth(tops);
}

bool ends_level(std::span<const Point> points, double slope) {
  constexpr std::size_t fewest_at_end = 8;
  return std::ranges::any_of(std::array<std::size_t, 3>{3, 6, 12}, [&](std::size_t parts) {
    const std::span<const Point> end = points.last(points.size() / parts);
    if (end.size() < fewest_at_end) return false;
    const auto [lowest, highest] = std::ranges::minmax(end, {}, &Point::value);
    return highest.value - lowest.value < slope * (end.back().time - end.front().time) / 2;
  });
}

}  // namespace heapsoak
