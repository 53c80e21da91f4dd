#include <gmock/gmock.h>

#include <functional>

#include "sites/code_names.hpp"
#include "sites/demangle.hpp"
#include "sites/growth_ranking.hpp"

namespace heapsoak {
namespace {

using testing::ElementsAre;

// A stack's live bytes at an age from 1 to 1,000.
using Course = std::function<StackLevel(std::int64_t)>;

// Stacks 0 and 1 allocate at the same place.
std::vector<StackGrowth> rank(const std::vector<Course>& courses) {
  GrowthRanking ranking;
  for (std::int64_t age = 1; age <= 1000; ++age) {
    if (!ranking.wants_snapshot(age)) continue;
    StackLevels levels;
    for (std::size_t key = 0; key < courses.size(); ++key) levels[key] = courses[key](age);
    ranking.add(age, levels);
  }
  return ranking.ranked([](std::uint64_t one, std::uint64_t other) { return one + other == 1; });
}

std::vector<std::uint64_t> order_of(const std::vector<Course>& courses) {
  std::vector<std::uint64_t> keys;
  for (const StackGrowth& stack : rank(courses)) keys.push_back(stack.key);
  return keys;
}

StackLevel slow_leak(std::int64_t age) { return {1000 * age}; }

TEST(Ranking, GivesALeaksGrowthOverNearlyHalfOfTheLife) {
  EXPECT_THAT(rank({slow_leak}).at(0).growth_bytes,
              testing::AllOf(testing::Gt(430'000), testing::Le(500'000)));
}

TEST(Ranking, LeavesOutALargeCacheThatIsFlat) {
  EXPECT_THAT(order_of({[](std::int64_t) { return StackLevel{1'000'000'000}; }, slow_leak}), ElementsAre(1));
}

TEST(Ranking, LeavesOutARiseThatSamplingExplains) {
  const Course churning = [](std::int64_t age) {
    return StackLevel{100'000'000 + 4000 * age, 1e12, 1e11 * static_cast<double>(age)};
  };
  EXPECT_THAT(order_of({churning, slow_leak}), ElementsAre(1));
}

TEST(Ranking, LeavesOutASawtooth) {
  EXPECT_THAT(order_of({[](std::int64_t age) { return StackLevel{age % 330 * 100'000}; }, slow_leak}),
              ElementsAre(1));
}

TEST(Ranking, LeavesOutACacheThatOneStackFilledAndAnotherRenews) {
  const Course filler = [](std::int64_t age) { return StackLevel{100'000 * (2000 - age)}; };
  const Course renewer = [](std::int64_t age) { return StackLevel{100'000 * age}; };
  EXPECT_THAT(order_of({filler, renewer, slow_leak}), ElementsAre(2));
  EXPECT_THAT(order_of({renewer, slow_leak}), ElementsAre(0, 1));
}

TEST(Ranking, TakesNoLeakForTheRenewalThoughItsAmountFitsBetter) {
  const Course filler = [](std::int64_t age) { return StackLevel{1000 * (2000 - age)}; };
  const Course renewer = [](std::int64_t age) {
    return StackLevel{800 * age, 1e9, 1e7 * static_cast<double>(age)};
  };
  EXPECT_THAT(order_of({[](std::int64_t) { return StackLevel{1}; }, filler, renewer, slow_leak}),
              ElementsAre(3));
}

TEST(Ranking, MatchesARenewalByItsPlaceAsFarAsSamplingBlursIt) {
  const Course filler = [](std::int64_t age) { return StackLevel{1000 * (2000 - age)}; };
  const auto thrice_as_fast = [](double variance_of_a_step) -> Course {
    return [=](std::int64_t age) {
      return StackLevel{3000 * age, variance_of_a_step * static_cast<double>(age)};
    };
  };
  EXPECT_THAT(order_of({filler, thrice_as_fast(1e9), slow_leak}), ElementsAre(2));
  EXPECT_THAT(order_of({filler, thrice_as_fast(0)}), ElementsAre(1));
}

TEST(Ranking, PutsACacheThatHasFilledAfterALeak) {
  const Course filling = [](std::int64_t age) {
    return StackLevel{50'000 * std::min<std::int64_t>(age, 600)};
  };
  EXPECT_THAT(order_of({filling, slow_leak}), ElementsAre(1, 0));
}

TEST(Names, LoseTheirArguments) {
  EXPECT_EQ(short_function_name("ns::Type<std::pair<int, long> >::grow(long) const"), "ns::Type<>::grow");
  EXPECT_EQ(short_function_name("plain"), "plain");
}

}  // namespace
}  // namespace heapsoak
