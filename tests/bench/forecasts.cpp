// How often a forecast holds the truth, on made-up curves.
#include <fmt/core.h>

#include "analysis/trend/forecast.hpp"
#include "support/curves.hpp"

int main() {
  using namespace heapsoak;
  constexpr int seeds = 500;
  int all_in_range = 0;
  int all_near = 0;
  int narrow_lines = 0;
  fmt::print("{:24}{:>10}{:>18}{:>18}{:>15}\n", "curve", "in range", "within 1.5 times", "range within 25%",
             "has a ceiling");
  for (const test::KnownCurve& curve : test::known_curves) {
    int in_range = 0;
    int near = 0;
    int narrow = 0;
    int ceilings = 0;
    for (int seed = 0; seed < seeds; ++seed) {
      const auto [points, truth] = test::make_curve(curve, seed);
      const std::optional<Forecast> forecast = Forecast::of(points);
      if (!forecast) continue;
      const Estimate later = forecast->at(forecast_factor * points.back().time);
      in_range += later.low <= truth && truth <= later.high ? 1 : 0;
      near += later.likely < 1.5 * truth && truth < 1.5 * later.likely ? 1 : 0;
      narrow += later.low > 0.75 * later.likely && later.high < 1.25 * later.likely ? 1 : 0;
      ceilings += forecast->chance_of_ceiling() > 0.5 ? 1 : 0;
    }
    fmt::print("{:24}{:>10}{:>18}{:>18}{:>15}\n", curve.name, in_range, near, narrow, ceilings);
    all_in_range += in_range;
    all_near += near;
    if (&curve == &test::known_curves.front()) narrow_lines = narrow;
  }
  const auto all = static_cast<int>(seeds * test::known_curves.size());
  fmt::print("Of {}, {} are in range (target 9 in 10), and {} within 1.5 times (target 8 in 10).\n", all,
             all_in_range, all_near);
  return 10 * all_in_range >= 9 * all && 10 * all_near >= 8 * all && 10 * narrow_lines >= 9 * seeds ? 0 : 1;
}
