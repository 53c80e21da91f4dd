#include <gtest/gtest.h>

#include "config/phases.hpp"
#include "supervisor/process/output_log.hpp"
#include "supervisor/turns/cadence.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

TEST(Cadence, TurnsLastBetween20And100Milliseconds) {
  EXPECT_EQ(turn_length(std::nullopt), 100ms);
  EXPECT_EQ(turn_length(1h), 100ms);
  EXPECT_GE(turn_length(1ms), 20ms);
  EXPECT_EQ(calls_for_turn(100ms, 10'000, 1000, 3), 1002);
  EXPECT_EQ(calls_for_turn(100ms, 0.1, 1, 4), 4);
}

TEST(Cadence, ShortAndLongRunsBothGetEnoughSamples) {
  EXPECT_LE(sample_interval({}, 2s, 1s), 10ms);
  EXPECT_EQ(sample_interval({}, 24h * 7, 24h), 60s);
  EXPECT_LT(sample_interval({}, 24h * 7, 10s), 200ms);
}

TEST(Cadence, AStrideIsAMultipleOfEveryEarlierOne) {
  const Plan plan;
  SampleSchedule schedule(plan, 3, 1h);
  std::int64_t stride = 3;
  for (const double speed : {1e3, 1e6, 10.0, 1e7}) {
    const std::int64_t next = schedule.next(60s, 0, 1'000'000, speed).stride;
    EXPECT_EQ(next % stride, 0);
    stride = next;
  }
  EXPECT_GT(stride, 1'000'000);
}

TEST(Phases, FreeCellsGoInBatchesOnlyIfCoresAreShortAndTheRunEnds) {
  const std::vector<unsigned> five_cells(5, 1);
  EXPECT_EQ(plan_phases({.jobs = 7}, 8, five_cells, 6).size(), 1);
  EXPECT_EQ(plan_phases({.serving = true, .jobs = 1}, 2, five_cells, 6).size(), 1);
  const std::vector<RunPhase> phases = plan_phases({.jobs = 2}, 3, five_cells, 6);
  ASSERT_EQ(phases.size(), 4);
  EXPECT_EQ(phases[2].free_cells, 1);
  EXPECT_EQ(phases[3].jobs_for_rounds, 2);
  EXPECT_DOUBLE_EQ(phases[3].share_of_time, 0.5);
}

TEST(LogNames, AreDistinctAndStayInTheirFolder) {
  EXPECT_NE(log_name("a.b", "c", false), log_name("a", "b.c", false));
  EXPECT_NE(log_name("a b", "c", false), log_name("a/b", "c", false));
  EXPECT_EQ(log_name("../a", "c", false).find('/'), std::string::npos);
  EXPECT_LT(log_name(std::string(1000, 'a'), std::string(1000, 'b'), true).size(), 255);
}

}  // namespace
}  // namespace heapsoak
