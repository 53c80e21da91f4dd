#include "analysis/paired.hpp"

#include <gmock/gmock.h>

#include <numeric>

namespace heapsoak::paired {
namespace {

TEST(Paired, AMedianHasTheRanksOfTheSignTest) {
  for (const auto& [count, rank] : {std::pair{8, 1}, {12, 2}, {20, 4}, {50, 16}}) {
    std::vector<double> values(count);
    std::iota(values.begin(), values.end(), 1);
    const Estimate range = estimate(values, 0.99, Method::ranks).value();
    EXPECT_EQ(std::pair(range.low, range.high), (std::pair<double, double>(rank, count + 1 - rank)));
  }
  EXPECT_FALSE(estimate(std::vector(7, 3.0), 0.99, Method::ranks));
}

TEST(Paired, IsNotKnownWhileNoiseCouldHideEitherAnswer) {
  const Question rise{.bar = 2.5, .floor = 1.7, .method = Method::ranks};
  EXPECT_EQ(compare({3, 2, 3, 4, 3, 3, 2.8, 3}, rise), Answer::different);
  EXPECT_EQ(compare({1, 2, 1, 0.5, 1, 1, 2.2, 1}, rise), Answer::same);
  EXPECT_EQ(compare({3, 1, 3, 4, 3, 3, 2.8, 3}, rise), Answer::not_known);
  EXPECT_EQ(compare({}, rise), Answer::not_known);
  const Question fall{.bar = 0.9};
  EXPECT_EQ(compare({0.6, 0.61, 0.6}, fall), Answer::different);
  EXPECT_EQ(compare({0.95, 0.951, 0.95}, fall), Answer::same);
  EXPECT_EQ(compare({0.5, 1, 0.7}, fall), Answer::not_known);
  EXPECT_EQ(compare({0.1}, fall), Answer::not_known);
}

TEST(Paired, DifferencesMayHaveEitherSign) {
  const Question growth{.bar = 100, .floor = 0, .method = Method::differences};
  EXPECT_EQ(compare({-3, 2, 0, 1}, growth), Answer::same);
  EXPECT_EQ(compare({200, 210, 190, 205}, growth), Answer::different);
  EXPECT_EQ(compare({-300, 400, 0, 100}, growth), Answer::not_known);
}

}  // namespace
}  // namespace heapsoak::paired
