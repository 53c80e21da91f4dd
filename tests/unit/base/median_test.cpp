#include "base/median.hpp"

#include <gtest/gtest.h>

namespace heapsoak {
namespace {

TEST(Median, IsNothingForNothingAndBetweenTheMiddleTwoOfAnEvenNumber) {
  EXPECT_EQ(median_of({}), std::nullopt);
  EXPECT_EQ(median_of({9, 1, 2}), 2);
  EXPECT_EQ(median_of({9, 1, 4, 2}), 3);
}

}  // namespace
}  // namespace heapsoak
