#include <gmock/gmock.h>
#include <sys/wait.h>

#include "base/descendants.hpp"
#include "inspect/memory_map.hpp"
#include "support/sandbox.hpp"
#include "watcher/coverage.hpp"
#include "watcher/load.hpp"
#include "watcher/tree_counts.hpp"
#include "watcher/worker_ends.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

TEST(Smaps, GivesEachAreaOnceThoughItGrewWhileBeingRead) {
  const std::vector<MemoryArea> areas = parse_smaps(
      "1000-3000 r-xp 00000000 fd:01 12    /my dir/a b\nRss:  8 kB\nPss:  4 kB\nPss_Dirty: 1 kB\nAnonymous: "
      "0 kB\n"
      "4000-6000 rw-p 00000000 00:00 0 \nRss: 8 kB\nPss: 8 kB\n"
      "4000-9000 rw-p 00000000 00:00 0\nRss: 12 kB\nPss: 12 kB\n");
  ASSERT_EQ(areas.size(), 2);
  EXPECT_EQ(areas[0].name, "/my dir/a b");
  EXPECT_EQ(areas[0].permissions, "r-xp");
  EXPECT_EQ(areas[0].resident, 8192);
  EXPECT_EQ(areas[0].proportional, 4096);
  EXPECT_EQ(areas[1].range, (AddressRange{0x4000, 0x9000}));
  EXPECT_EQ(areas[1].name, "");
  EXPECT_EQ(areas[1].proportional, 12288);
}

TEST(WorkerEnds, CountThoseThatLivedHalfASecond) {
  WorkerEnds ends;
  pid_t pid = 0;
  for (const auto& [name, age, status] : {std::tuple{"grep", 100ms, W_EXITCODE(1, 0)},
                                          {"worker", 900ms, W_EXITCODE(1, 0)},
                                          {"worker", 900ms, SIGKILL},
                                          {"worker", 900ms, SIGTERM},
                                          {"worker", 900ms, W_EXITCODE(143, 0)},
                                          {"worker", 900ms, 0}}) {
    ends.see_alive(++pid, name, true, age, 1s);
    ends.note_status(pid, status);
    ends.note_gone(pid, 1s);
  }
  ends.tend(1s, 1000);
  EXPECT_THAT(ends.tallies(), testing::ElementsAre(WorkerExits{"worker", 5, 2, SIGKILL, 1000}));
}

TEST(Stat, IsReadPastAnyName) {
  const auto stat = parse_process_stat("7 (a) Z 1 (b) Z 5 7 7 0 -1 0 11 0 13 0 0 0 0 0 20 0 2 0 99 0");
  ASSERT_TRUE(stat);
  EXPECT_EQ(std::tuple(stat->pid, stat->parent, stat->minor_faults, stat->major_faults, stat->start_ticks),
            std::tuple(7, 5, 11, 13, 99));
  EXPECT_FALSE(stat->is_dead) << "it has a second thread";
  EXPECT_FALSE(parse_process_stat("7 (a) S 5"));
}

class Attempts {
 public:
  void run(Duration length, const std::string& failure) {
    record_.started(now_ = std::max(now_, record_.next_start()));
    record_.ended(now_ += length, failure, "");
  }
  // While a further attempt has been running for so long.
  bool is_faulty_after(Duration length) const {
    LoadRecord running = record_;
    ProgramState state;
    running.started(record_.next_start());
    running.describe(record_.next_start() + length, state);
    return !state.load_fault.empty();
  }

 private:
  LoadRecord record_;
  Duration now_ = 1h;
};

TEST(Load, IsFaultyWhileItKeepsFailing) {
  Attempts attempts;
  attempts.run(1h, "");
  for (int failures = 1; failures <= 3; ++failures) {
    attempts.run(10s, "exited with status 1");
    EXPECT_EQ(attempts.is_faulty_after(10s), failures == 3);
  }
  EXPECT_FALSE(attempts.is_faulty_after(1min));
}

TEST(Load, ThatHasRecoveredStaysFaultyWhileMostOfTheRunWasLost) {
  Attempts attempts;
  for (int failures = 0; failures < 100; ++failures) attempts.run(1ms, "exited with status 1");
  attempts.run(1s, "");
  EXPECT_TRUE(attempts.is_faulty_after(1min));
  EXPECT_FALSE(attempts.is_faulty_after(20min));
}

TEST(Coverage, GoesByMemoryOverTime) {
  Coverage coverage;
  coverage.add("", 10, 10s);
  coverage.add("x is static", 50, 1s);
  ProgramState mostly_counted;
  coverage.describe(mostly_counted);
  EXPECT_EQ(mostly_counted.uncounted_because, "");
  EXPECT_THAT(mostly_counted.notes, testing::ElementsAre(testing::HasSubstr("x is static")));
  coverage.add("x is static", 50, 2s);
  ProgramState uncounted;
  coverage.describe(uncounted);
  EXPECT_EQ(uncounted.uncounted_because, "x is static");
}

std::shared_ptr<probe::Region> region_of_family(std::uint64_t family, std::int64_t inherited,
                                                std::int64_t live) {
  auto region = std::make_shared<probe::Region>();
  region->identity = {.family = family, .knows_usable_sizes = true};
  region->inherited_bytes = inherited;
  region->settled_bytes = live;
  region->account_count = 1;
  region->accounts[0].sizes[0].set(10);
  region->accounts[0].frees.set(7);
  return region;
}

TEST(TreeCounts, CountInheritedBytesOnceAndKeepTheCountsOfTheDead) {
  TreeCounts counts;
  const auto figures = [&] {
    Sample sample;
    counts.fill(sample);
    return std::tuple(sample.allocations, sample.live_bytes, sample.abandoned_blocks);
  };
  EXPECT_EQ(figures(), std::tuple(Figure(), Figure(), Figure()));
  counts.admit({1, region_of_family(1, 0, 1000)});
  counts.admit({2, region_of_family(1, 1000, 1200)});
  EXPECT_EQ(figures(), std::tuple(Figure(20), Figure(1200), Figure(0)));
  counts.retire(1);
  EXPECT_EQ(figures(), std::tuple(Figure(20), Figure(1200), Figure(3)));
  counts.admit({2, region_of_family(2, 0, 50)});
  EXPECT_EQ(figures(), std::tuple(Figure(30), Figure(50), Figure(6)));
}

}  // namespace
}  // namespace heapsoak
