#include <gmock/gmock.h>

#include <random>

#include "analysis/compare/count_budget.hpp"
#include "analysis/compare/pace.hpp"
#include "support/made_heats.hpp"

namespace heapsoak::compare {
namespace {

using test::heats_of;

// Each process has luck of its own, which all its calls share. Each round has noise that both sides share.
std::pair<Heats, Heats> noisy_pair(std::mt19937_64& random, double true_ratio) {
  std::normal_distribution<double> normal;
  std::pair<Heats, Heats> pair;
  for (int heat = 0; heat < 10; ++heat) {
    const double luck = std::exp(0.03 * normal(random));
    const double others_luck = std::exp(0.03 * normal(random));
    std::vector<double> own;
    std::vector<double> others;
    for (int round = 0; round < 5; ++round) {
      const double machine = 1e6 * std::exp(0.4 * normal(random));
      own.push_back(true_ratio * luck * machine);
      others.push_back(others_luck * machine);
    }
    pair.first.push_back(test::process_with_turns(own));
    pair.second.push_back(test::process_with_turns(others));
  }
  return pair;
}

TEST(CompareStatistics, GiveStudentsIntervalOverProcesses) {
  // The logarithms to base 2 are 1 to 5: a mean of 3, and a standard error of 0.7071. t(4) is 2.7764.
  const Estimate estimate = *paired::estimate({2, 4, 8, 16, 32});
  EXPECT_NEAR(estimate.value, 8, 1e-9);
  EXPECT_NEAR(std::log2(estimate.low), 3 - 1.9632, 1e-3);
  EXPECT_NEAR(std::log2(estimate.high), 3 + 1.9632, 1e-3);
  EXPECT_FALSE(paired::estimate({2}));
  EXPECT_FALSE(ratio_of(heats_of({1000}), heats_of({2000})));
}

TEST(CompareStatistics, CoverTheTrueRatioAsOftenAsTheySay) {
  std::mt19937_64 random(1);
  int covered = 0;
  int called_different = 0;
  int found = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const auto copies = noisy_pair(random, 1);
    const Ratio same = *ratio_of(copies.first, copies.second);
    covered += same.low <= 1 && 1 <= same.high ? 1 : 0;
    called_different += same.difference != Difference::none ? 1 : 0;
    const auto planted = noisy_pair(random, 1.1);
    found += ratio_of(planted.first, planted.second)->difference == Difference::slower ? 1 : 0;
  }
  EXPECT_NEAR(covered, 285, 11);
  EXPECT_LE(called_different, 8);
  EXPECT_GE(found, 270) << "18 in 20";
}

TEST(CompareStatistics, AreNotSpoiltByOneProcessInTen) {
  const Heats slower = heats_of({109e4, 111e4, 110e4, 108e4, 112e4, 110e4, 109e4, 111e4, 110e4, 60e4});
  const Ratio ratio = *ratio_of(slower, heats_of(std::vector(10, 1e6)));
  EXPECT_NEAR(ratio.value, 1.1, 0.01);
  EXPECT_EQ(ratio.difference, Difference::slower);
}

TEST(CompareStatistics, DecideAtNinetyNinePercent) {
  const Ratio ratio = *ratio_of(heats_of({8e5, 9e5, 7e5, 9.5e5, 8.5e5}), heats_of({1e6, 1e6, 1e6, 1e6, 1e6}));
  EXPECT_LT(ratio.high, 1);
  EXPECT_EQ(ratio.difference, Difference::none);
  EXPECT_EQ(ratio.answer, paired::Answer::not_known);
  EXPECT_EQ(ratio_from({1, 1.001, 0.999, 1, 1})->answer, paired::Answer::same);
}

TEST(CompareStatistics, SeeNoDifferenceInABucketsEdge) {
  const auto constant = [](std::uint64_t ticks) {
    const Histogram turn{{{latency_bucket(ticks), 100}}, 100 * ticks};
    return Heats(8, HeatProcess{.last = {.latency = turn}, .turns = {turn}});
  };
  for (std::uint64_t ticks = 1024; ticks < 2100; ++ticks)
    ASSERT_EQ(ratio_of(constant(ticks + 1), constant(ticks))->difference, Difference::none) << ticks;
  EXPECT_EQ(ratio_of(constant(1000), constant(1100))->difference, Difference::faster);
}

TEST(ComparePace, GivesLikeEntrantsTheSameCallsAndWholeSetsOfInputs) {
  const std::vector<SpeedEstimate> estimates{{.seconds_per_call = 4e-4, .warm_up_calls = 900, .inputs = 7},
                                             {.seconds_per_call = 1e-4, .inputs = 7},
                                             {.seconds_per_call = 1e-7, .inputs = 7}};
  const HeatPlan plan = plan_heats(estimates, {.time = std::chrono::seconds(15)});
  EXPECT_EQ(plan.paces[0], plan.paces[1]);
  EXPECT_EQ(plan.paces[1].warm_up_calls, 900);
  for (std::size_t index = 0; index < estimates.size(); ++index) {
    EXPECT_EQ(plan.paces[index].turn_calls % 7, 0);
    const double turn_seconds =
        static_cast<double>(plan.paces[index].turn_calls) * estimates[index].seconds_per_call;
    EXPECT_GE(turn_seconds, 0.02);
    EXPECT_LE(turn_seconds, 0.2);
  }
}

TEST(ComparePace, ReachesEveryInputWhereTheTimeAllows) {
  const std::vector<SpeedEstimate> estimates{{.seconds_per_call = 1e-3, .inputs = 1000}};
  const HeatPlan plan = plan_heats(estimates, {.time = std::chrono::seconds(10)});
  EXPECT_GE(plan.rounds * plan.paces[0].turn_calls, 1000);
}

TEST(ComparePace, MakesATurnWholeLapsUnlessALapOutlastsTheWarmUp) {
  const auto turn_calls_after = [](std::int64_t warm_up_calls) {
    const std::vector<SpeedEstimate> estimates{
        {.seconds_per_call = 1e-3, .warm_up_calls = warm_up_calls, .inputs = 512, .makes_laps = true}};
    return plan_heats(estimates, {.time = std::chrono::seconds(2)}).paces[0].turn_calls;
  };
  EXPECT_EQ(turn_calls_after(600), 512);
  EXPECT_LT(turn_calls_after(100), 100);
}

TEST(CompareBudget, HoldsFromAGateOnThoughWarmUpRaisesTheMean) {
  std::vector<Sample> samples;
  for (const std::int64_t calls : {0, 10, 190, 230, 5000}) {
    samples.push_back({.age = calls,
                       .allocations = calls > 0 ? 1900 + 100 * calls : 0,
                       .allocated_bytes = 0,
                       .skipped_allocations = 0,
                       .skipped_allocated_bytes = 0,
                       .max_allocations_per_call = 2000});
  }
  const CountBudget budget = *suggest_budget(samples);
  EXPECT_EQ(budget.from_calls, 190);
  EXPECT_EQ(budget.allocations_per_call, 130);  // 110 and a tenth, to two digits
  EXPECT_EQ(budget.max_allocations_per_call, 2200);
  EXPECT_FALSE(suggest_budget(std::vector<Sample>{{.age = 100}}));
}

}  // namespace
}  // namespace heapsoak::compare
