#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "analysis/trend/detector.hpp"
#include "support/property.hpp"
#include "support/shapes.hpp"

namespace heapsoak {
namespace {

using testing::HasSubstr;
using Curve = std::function<double(double)>;

// `curve` is given times from 0 to 1; the points' own run from 0 to 1,000.
std::vector<Point> sample(const Curve& curve, std::size_t count = 300) {
  std::vector<Point> points;
  for (std::size_t i = 0; i < count; ++i) {
    const double time = static_cast<double>(i) / static_cast<double>(count - 1);
    points.push_back({1000 * time, curve(time)});
  }
  return points;
}

std::string_view verdict(const std::vector<Point>& points, const TrendOptions& options = {}) {
  return trend_name(detect_trend(points, options).trend);
}

std::string_view verdict(const Curve& curve, const TrendOptions& options = {}) {
  return verdict(sample(curve), options);
}

double tooth(double time, double count) { return std::fmod(time * count * 0.999, 1); }

TEST(Trend, ALineHasItsSlope) {
  const TrendResult up = detect_trend(sample([](double t) { return 100 + 50 * t; }));
  EXPECT_EQ(up.trend, Trend::rising);
  EXPECT_NEAR(*up.slope, 0.05, 1e-6);
  EXPECT_NEAR(*up.slope_low, 0.05, 1e-4);
  EXPECT_NEAR(*up.slope_high, 0.05, 1e-4);
  const TrendResult down = detect_trend(sample([](double t) { return 100 - 50 * t; }));
  EXPECT_EQ(down.trend, Trend::falling);
  EXPECT_NEAR(*down.slope, -0.05, 1e-6);
}

TEST(Trend, TheSlopeIsThatOfTheGrowthStillGoingOn) {
  const auto late = sample([](double t) { return 100 + 100 * std::max(t - 0.6, 0.0); });
  EXPECT_NEAR(*detect_trend(late).slope, 0.1, 0.005);
  const auto warmed = sample([](double t) { return 100 + 20 * t - 90 * std::exp(-t / 0.05); });
  EXPECT_NEAR(*detect_trend(warmed).slope, 0.02, 0.002);
}

TEST(Trend, AContainerThatDoublesIsRisingUntilItsNextStepIsOverdue) {
  for (const double factor : {1.5, 2.0}) {
    const auto capacity = [&](double size) {
      return std::pow(factor, std::ceil(std::log(size + 1) / std::log(factor)));
    };
    for (int size = 1000; size < 2000; size += 50) {
      EXPECT_EQ(verdict([&](double t) { return 500 + capacity(size * t); }), "rising") << size;
      EXPECT_EQ(verdict([&](double t) { return 500 + capacity(size * std::min(t, 0.4)); }), "steady") << size;
    }
  }
}

TEST(Trend, ConstantsAreSteadyWithNoSlope) {
  for (const double value : {0.0, 7.0, -3e9, 0.1}) {
    for (const std::size_t count : {10, 12, 41, 3000}) {
      const TrendResult result = detect_trend(sample([&](double) { return value; }, count), {0, 0});
      EXPECT_EQ(result.trend, Trend::steady) << value << " x " << count;
      EXPECT_EQ(result.slope_low, 0);
      EXPECT_EQ(result.slope_high, 0);
    }
  }
}

TEST(Trend, TooFewPointsSayHowMuchMoreIsNeeded) {
  const TrendResult result = detect_trend(std::vector<Point>{{0, 1}, {60, 2}, {120, 3}, {180, 4}});
  EXPECT_EQ(result.trend, Trend::inconclusive);
  EXPECT_EQ(result.slope, std::nullopt);
  EXPECT_DOUBLE_EQ(*result.more_time_needed, 360);
  EXPECT_EQ(detect_trend({}).more_time_needed, std::nullopt);
  EXPECT_THAT(detect_trend(std::vector<Point>(50, {5, 1})).reason, HasSubstr("same time"));
}

TEST(Trend, GrowthMustReachBothThresholds) {
  const Curve tenth = [](double t) { return 100 + 10 * t; };
  EXPECT_EQ(verdict(tenth, {0.08, 7}), "rising");
  EXPECT_EQ(verdict(tenth, {0.12, 7}), "steady");
  EXPECT_EQ(verdict(tenth, {0.08, 11}), "steady");
}

TEST(Trend, GrowthThatHasEndedIsSteady) {
  EXPECT_EQ(verdict([](double t) { return 100 - 90 * std::exp(-t / 0.12); }), "steady");
  EXPECT_EQ(verdict([](double t) { return 100 + 300 * std::min(t, 0.75); }), "steady");
  EXPECT_EQ(verdict([](double t) { return t > 0.8 ? 200 : 100; }), "steady");
  EXPECT_EQ(verdict([](double t) { return 100 + 40 * std::floor(2.99 * t); }), "steady");
  EXPECT_EQ(verdict([](double t) { return 100 + 1.5 * std::log2(t + 0.001); }), "steady");
}

TEST(Trend, GrowthThatMayJustHaveEndedIsLeftOpen) {
  const TrendResult result = detect_trend(sample([](double t) { return 100 + 300 * std::min(t, 0.88); }));
  EXPECT_EQ(result.trend, Trend::inconclusive);
  EXPECT_GT(*result.more_time_needed, 0);
}

TEST(Trend, GrowthThatSlowsOrPausesStillRises) {
  EXPECT_EQ(verdict([](double t) { return 100 + 100 * std::sqrt(t); }), "rising");
  EXPECT_EQ(verdict([](double t) { return 100 + 20 * std::log1p(30 * t); }), "rising");
  EXPECT_EQ(verdict([](double t) { return 110 - 100 * std::exp(-t / 0.5); }), "rising");
  EXPECT_EQ(verdict([](double t) { return 100 + 10 * std::floor(5.99 * t); }), "rising");
}

TEST(Trend, SeesThroughPatternsMuchLargerThanTheGrowth) {
  for (const Curve& pattern : {Curve([](double t) { return 60 * tooth(t, 11.3); }),
                               Curve([](double t) { return 30 * std::sin(27 * t); }),
                               Curve([](double t) { return tooth(t, 23) > 0.9 ? 500 : 0; }),
                               Curve([](double t) { return t > 0.6 ? 80 : 0; })}) {
    EXPECT_EQ(verdict([&](double t) { return 100 + pattern(t); }), "steady");
    EXPECT_EQ(verdict([&](double t) { return 100 + 15 * t + pattern(t); }), "rising");
  }
}

TEST(Trend, ASawtoothSampledInStepWithItselfDoesNotRise) {
  EXPECT_EQ(verdict(sample([](double t) { return 100 + 60 * std::fmod(40.19 * t + 0.001, 1); }, 201)),
            "steady");
}

TEST(Trend, HardlyAnySawtoothBeatsWithItsBlocksIntoARise) {
  int rising = 0;
  for (const std::size_t count : {245, 390}) {
    for (int step = 0; step < 1000; ++step) {
      const double teeth = 10 + 0.0713 * step;
      rising +=
          verdict(sample([&](double t) { return 1 + 60 * tooth(t, teeth); }, count)) == "rising" ? 1 : 0;
    }
  }
  EXPECT_LE(rising, 3);
}

TEST(Trend, TellsRestartsFromACollector) {
  const auto lives = [](double count) {
    return sample([=](double t) { return 100 + 100 * tooth(t, count); });
  };
  const TrendResult restarted = detect_trend(lives(3));
  EXPECT_EQ(restarted.trend, Trend::rising);
  EXPECT_NEAR(*restarted.slope, 0.3, 0.01);
  EXPECT_EQ(verdict(lives(4)), "inconclusive");
  std::vector<Point> many = lives(7);
  EXPECT_EQ(verdict(many), "steady");
  std::erase_if(many, [](const Point& point) { return point.value > 190; });
  EXPECT_EQ(verdict(many), "rising") << "gaps mark the drops as restarts";
  EXPECT_EQ(verdict([](double t) { return 100 - 80 * std::exp(-20 * tooth(t, 3)); }), "steady");
  EXPECT_EQ(verdict([](double t) { return t < 0.6 ? 100 + 200 * t : 100; }), "steady")
      << "fixed by a restart";
}

TEST(Trend, ALongGapHidesNothing) {
  std::vector<Point> points = sample([](double t) { return 100 + 50 * t; });
  points.insert(points.begin(), {-1e6, 100});
  EXPECT_EQ(verdict(points), "rising");
  points = sample([](double t) { return t < 0.5 ? 100 : 150; });
  std::erase_if(points, [](const Point& point) { return point.time > 200 && point.time < 800; });
  EXPECT_EQ(verdict(points), "steady");
}

TEST(Trend, RepairsOrderAndIgnoresWhatIsNotFinite) {
  std::vector<Point> points = sample([](double t) { return 100 + 50 * t; });
  std::ranges::reverse(points);
  points[5].value = NAN;
  points[9].time = HUGE_VAL;
  EXPECT_NEAR(*detect_trend(points).slope, 0.05, 1e-4);
}

TEST(Trend, FindsALeakOfUnderAByteACall) {
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    EXPECT_EQ(verdict(test::make_working_set(1000, 0.25, seed), {0, 4096}), "rising");
    EXPECT_EQ(verdict(test::make_working_set(1000, 0, seed), {0, 4096}), "steady");
  }
}

TEST(Trend, JudgesNoisyRatios) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    EXPECT_NE(verdict(test::make_time_ratio(12, 0, seed), {0.2}), "rising");
    EXPECT_EQ(verdict(test::make_time_ratio(100, 0, seed), {0.2}), "steady");
    EXPECT_EQ(verdict(test::make_time_ratio(300, 0.8, seed), {0.2}), "rising");
  }
}

// The limits allow for a small sample. bench_trend_accuracy holds a large one to 97% and 1%.
TEST(Trend, MakesFewErrorsOnGeneratedSeries) {
  std::array<std::array<double, 4>, 2> counts{};
  std::array<double, 2> totals{};
  for (const test::Shape& shape : test::all_shapes()) {
    for (std::uint64_t seed = 0; seed < 25; ++seed) {
      ++counts.at(shape.rising)
            .at(static_cast<std::size_t>(detect_trend(test::make_series(shape, seed)).trend));
      ++totals.at(shape.rising);
    }
  }
  const auto share = [&](bool rising, Trend trend) {
    return counts.at(rising).at(static_cast<std::size_t>(trend)) / totals.at(rising);
  };
  EXPECT_GE(share(true, Trend::rising), 0.97);
  EXPECT_LE(share(false, Trend::rising), 0.015);
  EXPECT_LE(share(false, Trend::inconclusive), 0.1);
}

TEST(Trend, DoesNotDependOnUnitsOrTheOriginOfTime) {
  test::check_property([] {
    const std::vector<Point> points =
        test::make_series(*rc::gen::elementOf(test::all_shapes()), *rc::gen::arbitrary<std::uint32_t>());
    const double time_unit = *rc::gen::element(1.0, 1e3, 1e9, 1 / 60.0, 1 / 86400.0);
    const double origin = *rc::gen::element(0.0, 1.7e9, -12345.678);
    const double value_unit = *rc::gen::element(1.0, 0x1p-20, 8.0, 1e-9);
    std::vector<Point> moved = points;
    for (Point& point : moved) point = {(point.time + origin) * time_unit, point.value * value_unit};
    const TrendResult before = detect_trend(points);
    const TrendResult after = detect_trend(moved);
    RC_ASSERT(trend_name(before.trend) == trend_name(after.trend));
    const double tolerance =
        1e-3 * std::abs(*before.slope) + 0.1 * (*before.slope_high - *before.slope_low) + 1e-6;
    RC_ASSERT(std::abs(*after.slope * time_unit / value_unit - *before.slope) <= tolerance);
  });
}

TEST(Trend, AnyInputGivesAnOrderedFiniteResult) {
  test::check_property(
      [] {
        const auto steps = *rc::gen::container<std::vector<std::pair<double, double>>>(
            rc::gen::pair(rc::gen::element(0.0, 0.0, 1e-9, 1.0, 1.0, 1e9),
                          rc::gen::element(0.0, 1.0, 2.0, -5.0, 1e18, 1e-30, 1e300)));
        std::vector<Point> points;
        points.reserve(steps.size());
        double time = 0;
        for (const auto& step : steps) points.push_back({time += step.first, step.second});
        const TrendResult result = detect_trend(points);
        RC_ASSERT(!result.reason.empty());
        RC_ASSERT(result.slope.has_value() || result.trend == Trend::inconclusive);
        if (result.slope)
          RC_ASSERT(*result.slope_low <= *result.slope && *result.slope <= *result.slope_high);
      },
      500);
}

}  // namespace
}  // namespace heapsoak
