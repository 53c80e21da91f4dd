#include <gmock/gmock.h>

#include "watcher/progress_record.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

struct ProgressOfAProgram : testing::Test {
  void spend(Duration time, double cpu_share, int allocations, bool load_waits = false) {
    for (const Duration start = look.time; look.time < start + time;) {
      look.time += ProgressRecord::interval;
      look.cpu += from_seconds(cpu_share * to_seconds(ProgressRecord::interval));
      look.allocations += allocations;
      record.add(look, [&] {
        return load_waits ? std::optional(Silence{look.time - start, true}) : std::nullopt;
      });
    }
  }

  ProgressRecord record;
  ProgressRecord::Look look;
};

TEST_F(ProgressOfAProgram, StopsWhenItDoesNothing) {
  spend(10s, 0.5, 100);
  spend(1s, 0, 0);
  EXPECT_EQ(record.stall(), 0s);
  spend(2s, 0, 0);
  EXPECT_EQ(record.stall(), 3s);
  EXPECT_EQ(record.unanswered(), 0s);
}

TEST_F(ProgressOfAProgram, GoesOnUnderAGentleLoadThatNeedsNoAllocation) {
  spend(10s, 0.9, 100'000);
  spend(60s, 0.0001, 0);
  EXPECT_EQ(record.stall(), 0s);
}

TEST_F(ProgressOfAProgram, GoesOnBetweenTheBurstsOfALoad) {
  for (int burst = 0; burst < 2; ++burst) {
    spend(1s, 0.5, 100);
    spend(10s, 0, 0);
  }
  EXPECT_EQ(record.stall(), 0s);
}

TEST_F(ProgressOfAProgram, StopsWhenItsLoadWaitsThoughItTicksOrSpins) {
  spend(10s, 0.5, 100);
  spend(5s, 0.001, 3, true);
  EXPECT_EQ(record.unanswered(), 5s);
  spend(5s, 1, 0, true);
  EXPECT_EQ(record.stall(), 10s);
  EXPECT_EQ(record.unanswered(), 0s);
}

TEST_F(ProgressOfAProgram, GoesOnThroughALongRequest) {
  spend(100s, 1, 100, true);
  EXPECT_EQ(record.stall() + record.unanswered(), 0s);
}

}  // namespace
}  // namespace heapsoak
