#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace heapsoak {

enum class Trend { rising, steady, falling, inconclusive };

std::string_view trend_name(Trend trend);

// `time` is in any unit, from any origin: seconds, or a call number.
struct Point {
  double time = 0;
  double value = 0;

  bool operator==(const Point&) const = default;
};

struct TrendOptions {
  // The least growth over the series that counts, as a share of its level.
  double min_growth = 0.03;
  // The same in the values' own unit. Growth must reach both. For resident bytes, 4 MiB keeps out the
  // creep of a healthy allocator, which can add 2 MiB in its first 100,000 calls.
  double min_absolute_growth = 0;
  // For a series that may span several processes: climbs of this length or more that end in deep falls are
  // not steady.
  std::optional<double> shortest_life;
  std::optional<bool> has_restarted;  // if that is known
};

// `slope_low` to `slope_high` is a 95% interval. Slopes are in values per unit of the points' time, and
// describe the growth that is still going on.
struct TrendResult {
  Trend trend = Trend::inconclusive;
  std::optional<double> slope;
  std::optional<double> slope_low;
  std::optional<double> slope_high;
  // If inconclusive: about how much more time the series needs, where that can be told.
  std::optional<double> more_time_needed;
  // Why, as a short clause for people.
  std::string reason;
  // If it is rising only in that its next step is not yet due: the time of the last one.
  std::optional<double> last_step;
  // The times between which the slope was fitted, if there is one.
  double fitted_from = 0;
  double fitted_to = 0;
};

// Is there lasting growth that is still going on? `points` are best given in order of time;
// those that are not finite are ignored.
TrendResult detect_trend(std::span<const Point> points, const TrendOptions& options = {});

}  // namespace heapsoak
