#include "analysis/trend/forecast.hpp"

#include <gmock/gmock.h>

#include "support/curves.hpp"

namespace heapsoak::test {
namespace {

std::vector<Point> sampled(auto value_at, int count = 300) {
  std::vector<Point> points;
  for (int time = 0; time <= count; ++time) points.push_back({1.0 * time, value_at(1.0 * time)});
  return points;
}

TEST(Forecast, ALineGoesOnAndReachesAnyLimit) {
  const Forecast forecast = *Forecast::of(sampled([](double time) { return 1000 + 2 * time; }));
  const Estimate later = forecast.at(3000);
  EXPECT_NEAR(later.likely, 7000, 20);
  EXPECT_GT(later.low, 0.85 * 7000);
  EXPECT_LT(later.high, 1.15 * 7000);
  EXPECT_TRUE(forecast.is_straight());
  EXPECT_NEAR(forecast.time_to_reach(2e6).value_or(0), 1e6, 1e4);
  EXPECT_LT(forecast.chance_of_ceiling(), 0.01);
}

TEST(Forecast, ACacheEndsAtItsCeilingAndReachesNoLimitAboveIt) {
  const Forecast forecast =
      *Forecast::of(sampled([](double time) { return -500 * std::expm1(-time / 150); }));
  EXPECT_GT(forecast.chance_of_ceiling(), 0.95);
  EXPECT_NEAR(forecast.final_value(), 500, 25);
  EXPECT_EQ(forecast.time_to_reach(1000), std::nullopt);
}

TEST(Forecast, ALeakBesideACacheOrInAProgramThatSlowsHasNoCeiling) {
  const auto chance = [](auto value_at) { return Forecast::of(sampled(value_at))->chance_of_ceiling(); };
  EXPECT_LT(chance([](double time) { return time - 600 * std::expm1(-time / 40); }), 0.5);
  EXPECT_LT(chance([](double time) { return std::sqrt(time); }), 0.5);
  EXPECT_LT(chance([](double time) { return std::min(time, 100 + time / 3); }), 0.5);
}

TEST(Forecast, ALeakThatFollowsTheWorkIsStraightHoweverThePaceFalls) {
  const std::vector<Point> work = sampled([](double time) { return -9000 * std::expm1(-time / 400); });
  const std::vector<Point> leak = sampled([](double time) { return -900 * std::expm1(-time / 400); });
  EXPECT_FALSE(Forecast::of(leak)->is_straight());
  EXPECT_TRUE(Forecast::of(leak, work)->is_straight());
  EXPECT_TRUE(Forecast::of(sampled([](double time) { return time; }), work)->is_straight());
}

TEST(Forecast, NeedsEnoughPointsAndKeepsALevel) {
  EXPECT_FALSE(Forecast::of(sampled([](double time) { return time; }, 10)));
  EXPECT_DOUBLE_EQ(Forecast::of(sampled([](double) { return 8.0; }))->at(3000).high, 8);
}

TEST(Forecast, ItsRangeMostlyHoldsTheTruth) {
  for (const KnownCurve& curve : known_curves) {
    int held = 0;
    for (int seed = 1000; seed < 1050; ++seed) {
      const auto [points, truth] = make_curve(curve, seed);
      const Estimate later = Forecast::of(points)->at(forecast_factor * points.back().time);
      held += later.low <= truth && truth <= later.high ? 1 : 0;
    }
    EXPECT_GE(held, 38) << curve.name;
  }
}

TEST(WarningShapes, ALateClimbIsNotSteadyAndALateStepIsNoClimb) {
  const TrendResult climb =
      detect_trend(sampled([](double time) { return 500 + 150 * std::max(0.0, time - 280); }));
  EXPECT_THAT(climb.trend, testing::AnyOf(Trend::rising, Trend::inconclusive));
  const TrendResult step = detect_trend(sampled([](double time) { return time < 285 ? 500.0 : 3000.0; }));
  EXPECT_THAT(step.reason, testing::Not(testing::HasSubstr("still climbing")));
}

TEST(WarningShapes, ALoopOfLongClimbsIsSettledByRestarts) {
  const std::vector<Point> loop = sampled([](double time) { return 200 + 18 * std::fmod(time, 100); }, 599);
  EXPECT_EQ(detect_trend(loop, {.shortest_life = 50}).trend, Trend::inconclusive);
  EXPECT_EQ(detect_trend(loop, {.shortest_life = 50, .has_restarted = true}).trend, Trend::rising);
  EXPECT_EQ(detect_trend(loop, {.shortest_life = 50, .has_restarted = false}).trend, Trend::steady);
  EXPECT_EQ(detect_trend(loop, {.shortest_life = 200}).trend, Trend::steady);
}

}  // namespace
}  // namespace heapsoak::test
