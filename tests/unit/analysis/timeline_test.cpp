#include <gtest/gtest.h>

#include "analysis/trend/fitted_line.hpp"
#include "record/run_record.hpp"

namespace heapsoak {
namespace {

constexpr Duration whole_run = Duration::max() / 2;

// Sample `index` follows ten calls of 100 ticks each.
Sample steady_sample(std::int64_t index) {
  return {.age = index * 10,
          .time_ns = index * 1000,
          .resident_bytes = 5000,
          .total_call_ticks = index * 1000,
          .recent_slowest_ticks = 100,
          .held_bytes = 3000};
}

SampleStretch whole_of(const std::vector<SampleStretch>& stretches) {
  SampleStretch whole = stretches.front();
  for (const SampleStretch& stretch : std::span(stretches).subspan(1)) whole.absorb(stretch);
  return whole;
}

TEST(Timeline, KeepsAnExtremeWhereverItFalls) {
  constexpr std::int64_t count = 5000;
  for (const std::int64_t odd : {1, 2, 511, 1022, 1023, 1024, 2047, 3333, 4998, 4999}) {
    ProcessRecord process;
    for (std::int64_t index = 0; index < count; ++index) {
      Sample sample = steady_sample(index);
      if (index >= odd) sample.total_call_ticks = *sample.total_call_ticks + 7000;
      if (index == odd) {
        sample.resident_bytes = 9000;
        sample.held_bytes = 7000;
        sample.recent_slowest_ticks = 7100;
      }
      if (index == odd - 1) sample.resident_bytes = 4000;
      process.add(sample, whole_run);
    }
    const std::vector<SampleStretch> outline = process.sample_timeline.outline(500);
    const SampleStretch& there = *std::ranges::lower_bound(outline, odd * 10, {}, &SampleStretch::age);
    EXPECT_EQ(there.resident.high, 9000) << odd;
    EXPECT_EQ(there.fullest.held, 7000) << odd;
    EXPECT_EQ(there.slowest_ticks, 7100) << odd;
    EXPECT_EQ(there.call_ticks.high, 800) << odd;
    EXPECT_EQ(whole_of(outline).resident.low, 4000) << odd;
    EXPECT_DOUBLE_EQ(*whole_of(outline).call_ticks.mean(), 100 + 7000.0 / ((count - 1) * 10)) << odd;
  }
}

TEST(Timeline, IsBoundedAndEvenAndKeepsBothEnds) {
  ProcessRecord process;
  for (std::int64_t index = 0; index < 20'000; ++index) {
    process.add(steady_sample(index), whole_run);
    if (index % 97 != 0) continue;
    const std::vector<SampleStretch> outline = process.sample_timeline.outline();
    ASSERT_GE(std::ssize(outline), std::min<std::int64_t>(index + 1, 512));
    ASSERT_LE(outline.size(), 1024U);
    ASSERT_EQ(outline.front().age, 0);
    ASSERT_EQ(outline.back().first_sample_age, index * 10);
    for (std::size_t at = 2; at + 2 < outline.size(); ++at) {
      ASSERT_EQ(outline[at].age - outline[at - 1].age, outline[1].age);
    }
  }
  EXPECT_EQ(process.sample_timeline.outline(300).size(), 300U);
}

TEST(Timeline, ASampleReplacesOneAtTheSameCall) {
  ProcessRecord process;
  for (const std::int64_t index : {0, 1, 2}) process.add(steady_sample(index), whole_run);
  Sample again = steady_sample(2);
  again.resident_bytes = 4096;
  process.add(again, whole_run);
  const std::vector<SampleStretch> outline = process.sample_timeline.outline();
  ASSERT_EQ(outline.size(), 3U);
  EXPECT_EQ(outline.back().resident.high, 4096);
  EXPECT_EQ(outline.back().call_ticks.mean(), 100);
}

TEST(Timeline, WhatWasNeverMeasuredStaysUnknown) {
  ProcessRecord process;
  for (std::int64_t index = 0; index < 3000; ++index) process.add(Sample{.age = index}, whole_run);
  const SampleStretch whole = whole_of(process.sample_timeline.outline());
  EXPECT_FALSE(whole.live.low || whole.live.high || whole.slowest_ticks || whole.call_ticks.mean());
}

TEST(FittedLine, LiesOnGrowthThatStartsLate) {
  std::vector<Point> points;
  const auto value_at = [](double time) { return 1e6 + 500 * std::max(0.0, time - 1240); };
  for (int time = 1000; time <= 1400; ++time)
    points.push_back({1.0 * time, value_at(time) + time * 37 % 101});
  const std::optional<FittedLine> line = fit_line(points, detect_trend(points));
  ASSERT_TRUE(line);
  EXPECT_GT(line->from.time, 1200);
  EXPECT_DOUBLE_EQ(line->to.time, 1400);
  EXPECT_NEAR(line->slope(), 500, 50);
  EXPECT_NEAR(line->to.value, value_at(1400), 5000);
}

TEST(FittedLine, IsAbsentWithoutASlope) {
  const std::vector<Point> points{{1, 1}, {2, 2}, {3, 3}};
  EXPECT_FALSE(fit_line(points, detect_trend(points)));
}

}  // namespace
}  // namespace heapsoak
