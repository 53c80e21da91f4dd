// What each part of the language does, from its text to the blocks that the engine holds.
#include <gtest/gtest.h>
#include <sys/prctl.h>

#include <cstring>
#include <set>
#include <thread>

#include "config/pattern/compiled_pattern.hpp"
#include "config/read_plan.hpp"
#include "pattern/engine.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;
using Blocks = std::vector<void*>;
using Numbers = std::vector<std::uint64_t>;

// A purge step stands in for any step whose runs are to be seen.
std::vector<pid_t> purging_threads;
Duration time_of_a_purge{};

class Running {
 public:
  explicit Running(const std::string& pattern, std::uint64_t seed = 1, std::uint32_t thread_index = 0) {
    const Plan plan = parse_config("workloads: {name: w, pattern: {" + pattern + "}}", "test.yaml");
    packed_ = pattern::pack(plan.workloads.front().as_kind<PatternPlan>()->compiled->program);
    purging_threads.clear();
    time_of_a_purge = {};
    const auto purge = [] {
      purging_threads.push_back(::gettid());
      std::this_thread::sleep_for(time_of_a_purge);
    };
    EXPECT_TRUE(
        engine_.open(pattern::unpack(packed_.data()), {seed, thread_index, ClockKind::monotonic, purge}));
    EXPECT_TRUE(engine_.prefill());
  }

  Running& call(int times = 1) {
    while (times-- > 0) EXPECT_TRUE(engine_.call()) << engine_.failure();
    return *this;
  }

  const pattern::Engine& engine() const { return engine_; }
  const pattern::BlockTable& table(std::size_t pool = 0) const { return engine_.pool(pool).table(); }
  Blocks blocks() const {
    Blocks all(table().count());
    std::copy_n(table().blocks(), all.size(), all.begin());
    return all;
  }

  // Of a pool that keeps them.
  Numbers sizes(std::size_t pool = 0) const {
    Numbers all;
    for (std::uint32_t slot = 0; slot < table(pool).count(); ++slot) all.push_back(table(pool).size(slot));
    return all;
  }

  Numbers counts_after_each_of(int calls) {
    Numbers counts;
    while (calls-- > 0) counts.push_back(call().table().count());
    return counts;
  }

 private:
  std::string packed_;
  pattern::Engine engine_;
};

std::set<void*> as_set(const Blocks& blocks, std::ptrdiff_t from = 0, std::ptrdiff_t drop_last = 0) {
  return {blocks.begin() + from, blocks.end() - drop_last};
}

const std::string full_pool = "pools: {a: {count: 10, size: 100}}, ";
const std::string empty_pool = "pools: {a: {count: 100, size: 100, prefill: false}}, ";

TEST(PatternSteps, APoolStartsFullUnlessToldOtherwise) {
  EXPECT_EQ(Running(full_pool + "steps: {free: a}").table().count(), 10);
  EXPECT_EQ(Running(empty_pool + "steps: {alloc: a}").table().count(), 0);
  EXPECT_EQ(Running("pools: {a: {bytes: 1050, size: 100}}, steps: {free: a}").table().count(), 10);
  EXPECT_EQ(Running("pools: {a: {bytes: 1050, count: 4, size: 100}}, steps: {free: a}").table().count(), 4);
}

TEST(PatternSteps, FreeingFromAnEmptyPoolDoesNothing) {
  EXPECT_EQ(Running(full_pool + "steps: {free: a, times: 4}").counts_after_each_of(4), (Numbers{6, 2, 0, 0}));
}

TEST(PatternSteps, AllocatingIntoAFullPoolEvicts) {
  EXPECT_EQ(Running(empty_pool + "steps: {alloc: a, times: 40}").counts_after_each_of(4),
            (Numbers{40, 80, 100, 100}));
  Running cache(
      "pools: {a: {bytes: 1000, size: 100}}, phases: {scale: 3.5, steps: {alloc: a, pick: oldest}}");
  EXPECT_EQ(cache.counts_after_each_of(4), (Numbers{7, 5, 2, 2}));
  EXPECT_EQ(cache.table().bytes(), 700);
}

TEST(PatternSteps, ReplacingKeepsTheCountAndStartsAnEmptyPool) {
  EXPECT_EQ(Running(empty_pool + "steps: {replace: a, times: 5}").counts_after_each_of(2), (Numbers{1, 1}));
  EXPECT_EQ(Running(full_pool + "steps: [free: a, {replace: a, times: 5}]").counts_after_each_of(2),
            (Numbers{9, 8}));
}

TEST(PatternSteps, VictimsAreTheOldestTheNewestOrAllButSome) {
  const auto expect_left = [](const std::string& step, std::ptrdiff_t from, std::ptrdiff_t drop_last) {
    Running running(full_pool + "steps: " + step);
    const Blocks in_order_of_age = running.blocks();
    EXPECT_EQ(as_set(running.call().blocks()), as_set(in_order_of_age, from, drop_last)) << step;
  };
  expect_left("{free: a, pick: oldest, times: 3}", 3, 0);
  expect_left("{free: a, pick: newest, times: 3}", 0, 3);
  expect_left("{free: a, pick: all}", 10, 0);
  expect_left("{free: a, pick: all, keep: 2}", 8, 0);
  expect_left("{free: a, pick: newest, keep: 2}", 0, 8);
  expect_left("{free: a, pick: oldest, keep: 9, times: 5}", 1, 0);
  expect_left("{free: a, pick: oldest, bytes: 250}", 3, 0);
  expect_left("[{free: a, pick: oldest}, {free: a, pick: newest}]", 1, 1);
}

TEST(PatternSteps, RandomVictimsAreOfEveryAge) {
  Running running("pools: {a: {count: 4000, size: 8}}, steps: {free: a, keep: 2000}");
  const std::set<void*> older_half = as_set(running.blocks(), 0, 2000);
  EXPECT_NEAR(
      std::ranges::count_if(running.call().blocks(), [&](void* block) { return older_half.contains(block); }),
      1000, 70);
}

TEST(PatternSteps, AStepCanBeMeasuredInBytes) {
  EXPECT_EQ(Running(empty_pool + "steps: {alloc: a, bytes: 1KiB}").counts_after_each_of(2),
            (Numbers{11, 22}));
  EXPECT_EQ(Running(empty_pool + "steps: {alloc: a, bytes: 1KiB, times: 3}").counts_after_each_of(1),
            Numbers{3});
}

TEST(PatternSteps, GroupsRepeatAndStepsRunEveryNthTime) {
  EXPECT_EQ(Running(empty_pool + "steps: {alloc: a, every: 3, times: 2}").counts_after_each_of(6),
            (Numbers{0, 0, 2, 2, 2, 4}));
  Running nested(empty_pool +
                 "steps: [{times: 3, steps: [{alloc: a, times: 2}, {free: a, every: 2}]}, alloc: a]");
  EXPECT_EQ(nested.counts_after_each_of(2), (Numbers{6, 11}));
}

TEST(PatternSteps, AChanceIsKept) {
  for (const char* chance : {"25%", "0.25"}) {
    Running(full_pool + "steps: {purge: true, chance: " + chance + "}").call(8000);
    EXPECT_NEAR(static_cast<double>(purging_threads.size()), 2000, 160);
  }
}

TEST(PatternSteps, PhasesCycleWithoutThoseThatRunOnce) {
  Running running(empty_pool + R"(phases: [
      {once: true, steps: {alloc: a, times: 50}},
      {calls: 2, steps: {alloc: a}},
      {once: true, calls: 2, times: 2, steps: {free: a}},
      {steps: {free: a, times: 10}}])");
  EXPECT_EQ(running.counts_after_each_of(12), (Numbers{50, 51, 52, 51, 50, 49, 48, 38, 39, 40, 30, 31}));
}

TEST(PatternSteps, PhasesScaleSizes) {
  for (const std::string size : {"100", "{mix: {100: 1, 100B: 1}}"}) {
    Running running("pools: {a: {bytes: 1MiB, prefill: false, size: " + size +
                    "}}, phases: [{times: 3, scale: 2, growth: 1.5, steps: {alloc: a}}, steps: {alloc: a}]");
    EXPECT_EQ(running.call(6).sizes(), (Numbers{200, 300, 450, 100, 200, 300}));
  }
}

TEST(PatternSteps, ABlockGrowsToItsLimitAndThenStartsOver) {
  const auto sizes_with = [](const std::string& from, const std::string& by) {
    Running running("pools: {a: {count: 1, size: 3000, from: " + from +
                    "}}, steps: {grow: a, up_to: 20000, by: " + by + "}");
    Numbers sizes;
    while (sizes.size() < 5) sizes.push_back(running.call().sizes().front());
    return sizes;
  };
  for (const char* from : {"malloc", "calloc", "mmap"}) {
    EXPECT_EQ(sizes_with(from, "100%"), (Numbers{6000, 12000, 20000, 3000, 6000}));
    EXPECT_EQ(sizes_with(from, "5000"), (Numbers{8000, 13000, 18000, 20000, 3000}));
  }
  EXPECT_EQ(sizes_with("malloc", "0.001%"), (Numbers{3001, 3002, 3003, 3004, 3005}));
}

TEST(PatternSteps, BlocksAreAlignedOrZeroedAsAsked) {
  Running aligned("pools: {a: {count: 50, size: 1..500, align: 256}}, steps: {replace: a, times: 99}");
  for (void* block : aligned.call().blocks()) EXPECT_EQ(reinterpret_cast<std::uintptr_t>(block) % 256, 0);
  // A freed block that malloc hands out again holds the allocator's own links.
  Running zeroed(
      "pools: {a: {count: 50, size: 64, from: calloc, touch: none}}, steps: [{free: a, pick: all}, fill: a]");
  for (void* block : zeroed.call().blocks())
    EXPECT_EQ(std::string(static_cast<char*>(block), 64), std::string(64, '\0'));
}

TEST(PatternSteps, EveryPageOneByteOrNothingIsTouched) {
  ::prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  const std::size_t page = ::getpagesize();
  const auto resident_pages = [&](const std::string& touch, int calls) {
    Running running("pools: {a: {count: 1, from: mmap, size: " + std::to_string(3 * page + 1) + touch +
                    "}}, steps: {grow: a, by: 100%, up_to: 1MiB}");
    std::vector<unsigned char> states(running.call(calls).sizes().front() / page + 1);
    EXPECT_EQ(::mincore(running.blocks().front(), states.size() * page, states.data()), 0);
    return std::ranges::count(states, 1);
  };
  EXPECT_EQ(resident_pages("", 0), 4);
  EXPECT_EQ(resident_pages("", 1), 7);
  EXPECT_EQ(resident_pages(", touch: byte", 1), 1);
  EXPECT_EQ(resident_pages(", touch: none", 1), 0);
}

TEST(PatternSteps, ASmallBlockThatCrossesAPageIsTouchedOnBothSides) {
  // The second pool's `pick` takes it off the fast path.
  for (const std::string pick : {"random", "oldest"}) {
    Running running("pools: {a: {count: 200, size: 3000}}, steps: {replace: a, times: 5000, pick: " + pick +
                    "}");
    for (void* block : running.blocks()) std::memset(block, 0, 3000);
    int crossing = 0;
    for (void* block : running.call().blocks()) {
      const std::uintptr_t to_next_page = 4096 - reinterpret_cast<std::uintptr_t>(block) % 4096;
      EXPECT_EQ(static_cast<char*>(block)[0], 1);
      if (to_next_page >= 3000) continue;
      EXPECT_EQ(static_cast<char*>(block)[to_next_page], 1);
      ++crossing;
    }
    EXPECT_GT(crossing, 50);
  }
}

TEST(PatternSteps, RequestsFollowFromTheSeedTheThreadAndThePoolAlone) {
  const auto sizes_of = [](const std::string& other_pool, std::uint64_t seed, std::uint32_t thread) {
    return Running("pools: {a: {bytes: 9000, size: 1..900}, b: {count: 5, size: " + other_pool +
                       "}}, steps: [alloc: a, replace: b]",
                   seed, thread)
        .call(100)
        .sizes();
  };
  EXPECT_EQ(sizes_of("16", 1, 0), sizes_of("{log: 1..4000}", 1, 0));
  EXPECT_NE(sizes_of("16", 1, 0), sizes_of("16", 2, 0));
  EXPECT_NE(sizes_of("16", 1, 0), sizes_of("16", 1, 1));
  EXPECT_NE(sizes_of("16", 1, 1), sizes_of("16", 2, 0));
}

TEST(PatternSteps, SleepingThreadsTakeTurns) {
  Running(full_pool + "threads: {t: {count: 3}}, steps: [{purge: true, thread: t}, purge]").call(4);
  const std::vector<pid_t>& seen = purging_threads;
  ASSERT_EQ(seen.size(), 8);
  EXPECT_EQ((std::set{seen[0], seen[2], seen[4], ::gettid()}).size(), 4);
  EXPECT_EQ(seen[6], seen[0]);
  EXPECT_EQ(seen[7], ::gettid());
}

TEST(PatternSteps, ThreadsThatExitAreNewEachTurn) {
  Running running(full_pool +
                  "threads: {t: {then: exit}}, steps: {thread: t, times: 2, steps: [free: a, purge]}");
  EXPECT_EQ(running.counts_after_each_of(3), (Numbers{8, 6, 4}));
  ASSERT_EQ(purging_threads.size(), 6);
  EXPECT_EQ(purging_threads[0], purging_threads[1]);
  EXPECT_EQ((std::set{purging_threads[0], purging_threads[2], purging_threads[4], ::gettid()}).size(), 4);
}

// The engine's time and the untimed steps' sleeps fit inside the whole, however slow the machine is.
void expect_timed(const std::string& rest, int timed_purges, int untimed_sleeps) {
  Running running(full_pool + rest);
  time_of_a_purge = 5ms;
  const Duration start = monotonic_now();
  running.call();
  const Duration whole = monotonic_now() - start;
  ASSERT_TRUE(running.engine().times_itself()) << rest;
  const Duration timed(running.engine().timed_ticks().value());
  EXPECT_GE(timed, timed_purges * 5ms) << rest;
  EXPECT_LE(timed, whole - untimed_sleeps * 5ms) << rest;
}

TEST(PatternSteps, OnlyTheChosenStepsAreTimed) {
  expect_timed("steps: [purge, {purge: true, timed: true}, purge]", 1, 2);
  expect_timed("steps: [purge, {purge: true, timed: false}, purge]", 2, 1);
  expect_timed("steps: [purge, idle: 5ms]", 1, 1);
  expect_timed("steps: [purge, {timed: true, steps: [purge, idle: 5ms, {purge: true, timed: false}, purge]}]",
               2, 3);
  expect_timed("threads: {t: {}}, steps: [purge, {thread: t, steps: [purge, idle: 5ms]}, purge]", 3, 1);
  EXPECT_FALSE(Running(full_pool + "steps: [purge, replace: a]").engine().times_itself());
}

TEST(PatternSteps, ACallWithoutATimedStepHasNoTime) {
  Running running(full_pool + "steps: [replace: a, {free: a, every: 2, timed: true}]");
  EXPECT_FALSE(running.call().engine().timed_ticks());
  EXPECT_TRUE(running.call().engine().timed_ticks());
  EXPECT_FALSE(running.call().engine().timed_ticks());
}

}  // namespace
}  // namespace heapsoak
