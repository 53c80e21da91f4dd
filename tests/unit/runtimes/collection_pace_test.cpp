#include "runtimes/shared/collection_pace.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <utility>

#include "base/random.hpp"
#include "base/units.hpp"

namespace heapsoak::runtimes {
namespace {

using namespace std::chrono_literals;

// What a made-up process gains each second, until a collection or for good.
struct Gains {
  double hoarded_bytes = 0;
  double hoarded_descriptors = 0;
  double kept_bytes = 0;
  std::uint64_t connections = 1;  // at most, at any look
  Duration cost{};
  double bytes_until_ten_seconds = 0;
  double seconds_to_clean_up = 0;
  double batch_seconds = 0;  // after which it frees the MiB a second that it has gathered
  int seconds_between_own_collections = 0;
};

// The seconds at which it is collected.
std::vector<double> collections_of(const Gains& gains, Duration life) {
  CollectionPace pace;
  Random random(1);
  std::vector<double> times;
  double collected_at = 0;
  double collected_by_itself_at = 0;
  bool is_asked = false;
  for (Duration age{}; age < life; age += 250ms) {
    if (std::exchange(is_asked, false)) {
      pace.note_collection(age, gains.cost);
      times.push_back(to_seconds(age));
    }
    for (const double each : times) {
      if (each + gains.seconds_to_clean_up <= to_seconds(age)) collected_at = each;
    }
    const bool collects_by_itself =
        gains.seconds_between_own_collections > 0 && age % (gains.seconds_between_own_collections * 1s) == 0s;
    if (collects_by_itself) collected_by_itself_at = to_seconds(age);
    const double since = to_seconds(age) - std::max(collected_at, collected_by_itself_at);
    const double batch = gains.batch_seconds > 0 ? mib * std::fmod(to_seconds(age), gains.batch_seconds) : 0;
    is_asked = pace.next({age, 60 * mib,
                          static_cast<std::int64_t>(gains.hoarded_bytes * since + batch +
                                                    gains.kept_bytes * to_seconds(age) +
                                                    (age < 10s ? gains.bytes_until_ten_seconds : 0)),
                          static_cast<std::int64_t>(gains.hoarded_descriptors * since) +
                              static_cast<std::int64_t>(random.next() % gains.connections),
                          collects_by_itself}) == CollectionPace::Step::collect;
  }
  return times;
}

TEST(CollectionPace, GivesAShortRunEnoughAndADayFew) {
  EXPECT_GE(collections_of({}, 20s).size(), 10);
  EXPECT_LT(collections_of({}, 24h).size(), 150);
  EXPECT_LE(collections_of({.cost = 1s}, 2min).size(), 4);
}

TEST(CollectionPace, StopsWhereItWouldHideWhatOnlyACollectionFrees) {
  EXPECT_LT(collections_of({.hoarded_bytes = 1 * mib}, 2min).back(), 5);
  EXPECT_LT(collections_of({.hoarded_bytes = 100 * kib}, 2min).back(), 25);
  EXPECT_LT(collections_of({.hoarded_bytes = 1 * mib, .bytes_until_ten_seconds = 3 * mib}, 2min).back(), 5);
  EXPECT_LT(collections_of({.hoarded_descriptors = 5}, 2min).back(), 8);
}

TEST(CollectionPace, FollowsEachCollectionThatTheRuntimeMakesByItself) {
  const std::vector<double> times =
      collections_of({.hoarded_bytes = 1 * mib, .seconds_between_own_collections = 20}, 2min);
  EXPECT_THAT(times, testing::ElementsAre(1.25, 2.5, 20.25, 40.25, 60.25, 80.25, 100.25));
}

// It takes three intervals that are longer than the delay.
TEST(CollectionPace, StopsThoughTheCleanersComeLate) {
  for (const double seconds : {0.75, 1.0, 1.25})
    EXPECT_LT(collections_of({.hoarded_bytes = 1 * mib, .seconds_to_clean_up = seconds}, 2min).back(),
              15 * seconds)
        << seconds;
}

TEST(CollectionPace, GoesOnBesideBatchesThatLookLikeLateCleaning) {
  const std::size_t usual = collections_of({}, 2min).size();
  for (double seconds = 0.7; seconds < 30; seconds *= 1.2) {
    const std::vector<double> times = collections_of({.batch_seconds = seconds}, 2min);
    EXPECT_GE(times.size(), usual * 3 / 4) << seconds;
    EXPECT_GT(times.back(), 80) << seconds;
  }
}

TEST(CollectionPace, GoesOnBesideALeakAndBesideConnections) {
  const std::size_t usual = collections_of({}, 2min).size();
  EXPECT_EQ(collections_of({.kept_bytes = 1 * mib}, 2min).size(), usual);
  EXPECT_GE(collections_of({.connections = 80}, 2min).size(), usual - 3);
}

}  // namespace
}  // namespace heapsoak::runtimes
