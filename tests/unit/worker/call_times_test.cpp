#include "worker/call_times.hpp"

#include <gtest/gtest.h>

namespace heapsoak::worker {
namespace {

struct RecentCalls : testing::Test {
  // Below 64 ticks a bucket is exact.
  void call(std::size_t thread, std::uint64_t ticks, std::uint64_t count) {
    threads.at(thread).latency[latency_bucket(ticks)].add(count);
    threads.at(thread).total_ticks.add(ticks * count);
    calls += static_cast<std::int64_t>(count);
  }

  Sample sample() {
    Sample taken{.age = calls};
    times.fill(taken, threads);
    return taken;
  }

  std::vector<ThreadPage> threads = std::vector<ThreadPage>(2);
  std::int64_t calls = 0;
  CallTimes times;
};

TEST_F(RecentCalls, AreThoseOfAllThreadsSinceTheSampleBefore) {
  call(0, 60, 5);
  sample();
  call(0, 10, 197);
  call(1, 20, 1);
  call(1, 30, 1);
  call(0, 40, 1);
  const Sample taken = sample();
  EXPECT_EQ(taken.total_call_ticks, 300 + 1970 + 90);
  EXPECT_EQ(taken.recent_p99_ticks, 20);
  EXPECT_EQ(taken.recent_slowest_ticks, 40);
}

TEST_F(RecentCalls, AreRepeatedAtTheSameCallAndUnknownIfAllWereSkipped) {
  EXPECT_FALSE(sample().recent_slowest_ticks);
  call(0, 50, 1);
  sample();
  EXPECT_EQ(sample().recent_slowest_ticks, 50);
  calls += 10;
  EXPECT_FALSE(sample().recent_slowest_ticks);
}

}  // namespace
}  // namespace heapsoak::worker
