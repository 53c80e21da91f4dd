#include "analysis/trend/fitted_line.hpp"

#include "base/median.hpp"

namespace heapsoak {

std::optional<FittedLine> fit_line(std::span<const Point> points, const TrendResult& trend) {
  const double length = trend.fitted_to - trend.fitted_from;
  if (!trend.slope || length <= 0) return std::nullopt;
  std::vector<double> starts;
  for (const Point& point : points) {
    if (point.time < trend.fitted_from || point.time > trend.fitted_to) continue;
    starts.push_back(point.value - *trend.slope * (point.time - trend.fitted_from));
  }
  if (starts.empty()) return std::nullopt;
  const double start = *median_of(starts);
  return FittedLine{{trend.fitted_from, start},
                    {trend.fitted_to, start + *trend.slope * length},
                    trend.trend == Trend::rising || trend.slope_low > 0 || trend.slope_high.value_or(0) < 0};
}

}  // namespace heapsoak
