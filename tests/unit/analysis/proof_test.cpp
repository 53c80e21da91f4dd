#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "analysis/gate/load_work.hpp"
#include "analysis/memory/batches.hpp"

namespace heapsoak {
namespace {

Series live_series(const std::function<double(int)>& value) {
  Series series;
  for (int time = 1; time <= 200; ++time) series.push_back({static_cast<double>(time), value(time)});
  return series;
}

bool repeats_a_batch(const Series& live, double least_bytes) {
  return slope_under_batches(live, least_bytes).has_value();
}

TEST(Batches, AreToldFromALeakBesideOrAfterThem) {
  EXPECT_TRUE(repeats_a_batch(live_series([](int time) { return 1e4 * (time % 80); }), 1000));
  EXPECT_TRUE(
      repeats_a_batch(live_series([](int time) { return (time > 5 ? 5e5 : 0) + 1e4 * (time % 80); }), 1000));
  EXPECT_FALSE(repeats_a_batch(
      live_series([](int time) { return 1e4 * (time % 80) + 1e5 * std::floor(time / 80.0); }), 1000));
  EXPECT_FALSE(repeats_a_batch(
      live_series([](int time) { return time < 50 ? 1e6 * time : 1e3 * (time - 50); }), 1000));
  EXPECT_FALSE(repeats_a_batch(live_series([](int time) { return 1e4 * time; }), 1000));
}

// Ten seconds of a program that makes `pace` allocations a millisecond.
gate::Profile loaded_profile(std::int64_t pace,
                             const std::function<double(double age, double work)>& megabytes) {
  gate::Profile profile;
  for (std::int64_t age = 0; age <= 10'000; age += 50) {
    const double size = megabytes(static_cast<double>(age), static_cast<double>(age * pace));
    profile.memory.push_back(
        {.age = age, .resident = std::llround(1e6 * (5 + size)), .allocations = age * pace});
  }
  return profile;
}

TEST(MoreWork, ExplainsOnlyARiseThatFollowsIt) {
  const auto expiring = [](double age, double work) {
    return age > 0 ? work / age * std::min(age, 1000.0) / 200 : 0;
  };
  EXPECT_EQ(gate::work_that_could_explain(loaded_profile(10, expiring), loaded_profile(20, expiring), 10'000,
                                          1.9, 0.1),
            2);

  gate::Profile filled_unseen = loaded_profile(10, expiring);
  std::erase_if(filled_unseen.memory, [](const auto& each) { return each.age > 0 && each.age < 3000; });
  EXPECT_EQ(gate::work_that_could_explain(filled_unseen, loaded_profile(20, expiring), 10'000, 1.9, 0.1), 2);

  for (const std::int64_t first_age : {200, 400, 2000, 7000}) {
    gate::Profile seen_late = loaded_profile(20, expiring);
    std::erase_if(seen_late.memory, [&](const auto& each) { return each.age < first_age; });
    EXPECT_EQ(gate::work_that_could_explain(loaded_profile(10, expiring), seen_late, 10'000, 1.9, 0.1), 2);
  }

  const auto bounded = [](double most) {
    return [most](double, double work) { return most * std::min(1.0, work / 1e4); };
  };
  for (const std::int64_t pace : {10, 20})
    EXPECT_FALSE(gate::work_that_could_explain(loaded_profile(10, bounded(50)),
                                               loaded_profile(pace, bounded(67)), 10'000, 1.3, 0.1));
}

TEST(MoreClients, ExplainARiseIfThereAreEnoughOfThem) {
  const auto with_descriptors = [](std::int64_t usual, std::int64_t most) {
    gate::Profile profile = loaded_profile(10, [](double, double) { return 50; });
    for (gate::MemoryPoint& point : profile.memory) point.descriptors = point.age == 5000 ? most : usual;
    return profile;
  };
  const auto explain = [](const gate::Profile& before, const gate::Profile& now) {
    return gate::clients_that_could_explain(before, now, 10'000, 1.5, 0.1);
  };
  EXPECT_EQ(explain(with_descriptors(24, 70), with_descriptors(72, 72)), 3);
  EXPECT_EQ(explain(with_descriptors(24, 24), with_descriptors(24, 48)), 2);
  EXPECT_FALSE(explain(with_descriptors(50, 50), with_descriptors(60, 60)));
  EXPECT_FALSE(explain(with_descriptors(4, 4), with_descriptors(8, 8)));
  EXPECT_FALSE(explain(loaded_profile(10, [](double, double) { return 50; }), with_descriptors(72, 72)));
}

TEST(MoreWork, IsRuledOutByAnEqualPaceOfReplies) {
  EXPECT_TRUE(gate::served_as_much({1000, 5e4}, {1010, 9e4}));
  EXPECT_TRUE(gate::served_as_much({std::nullopt, 5e4}, {std::nullopt, 5e4}));
  EXPECT_FALSE(gate::served_as_much({1000, 5e4}, {1100, 5e4}));
  EXPECT_FALSE(gate::served_as_much({std::nullopt, 0}, {std::nullopt, 0}));
  EXPECT_FALSE(gate::served_as_much({}, {}));
}

TEST(MoreWork, ExplainsNothingThatAnEarlierNightDidWithLessMemory) {
  const gate::NightPoint tonight{.resident_bytes = 130, .allocations_per_second = 1400};
  EXPECT_TRUE(gate::did_as_much_with_less({1300, 101}, tonight, 0.1));
  EXPECT_FALSE(gate::did_as_much_with_less({1050, 101}, tonight, 0.1));
  EXPECT_FALSE(gate::did_as_much_with_less({1400, 125}, tonight, 0.1));
}

}  // namespace
}  // namespace heapsoak
