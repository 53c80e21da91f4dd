// What is said of a pattern before it runs.
#include <gmock/gmock.h>

#include <cmath>

#include "config/pattern/read_pattern.hpp"
#include "config/read_plan.hpp"
#include "support/sandbox.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

// The pool is on line 5, and the rest starts on line 6.
WorkloadPlan workload_with(const std::string& pool, const std::string& rest = "steps: {replace: a}") {
  return parse_config(
             "workloads:\n- name: w\n  pattern:\n    pools:\n      a: {" + pool + "}\n    " + rest + "\n",
             "c.yaml")
      .workloads.front();
}

const std::string plain_pool = "count: 10, size: 100";

TEST(PatternChecks, ABadPoolIsNamedWithItsLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"count: 10", "a: the key 'size' is missing"},
      {"size: 10", "a: a pool needs `count` or `bytes`"},
      {"count: 10, sise: 10", "unknown key 'sise'; did you mean 'size'?"},
      {"count: 0, size: 1", "count: must be more than 0"},
      {"count: 2e9, size: 1", "count: the limit is 1,000,000,000 blocks"},
      {"count: 1, size: -5", "size: '-5' is negative"},
      {"count: 1, size: 128..16", "size: '128..16' runs backwards"},
      {"count: 1, size: 16-128", "size: '16-128' is neither a size"},
      {"count: 1, size: 16..", "size: '16..' is neither a size"},
      {"count: 1, size: 16...128", "size: '16...128' is neither a size"},
      {"count: 1, size: 1..2..3", "size: '1..2..3' is neither a size"},
      {"count: 1, size: 1.5", "size: '1.5' is not a whole number of bytes"},
      {"count: 1, size: [16, 128]", "size: for a range write 16..128"},
      {"count: 1, size: 2TiB", "size: '2TiB' is too large for one block"},
      {"count: 1, size: {log: 0..9}", "log: a log-uniform range cannot start at 0"},
      {"count: 1, size: {log: 1..9, cap: 4}", "size: it needs one of"},
      {"count: 1, size: {mix: {}}", "mix: it is empty"},
      {"count: 1, size: {mix: {16: 0}}", "16: must be more than 0"},
      {"count: 1, size: {table: none.csv}", "table: "},
      {"bytes: 1KiB, size: 16..2000",
       "size: a block can take 1.95 KiB, which does not fit the pool's 1.00 KiB"},
      {"bytes: 1KiB, size: 0", "size: empty blocks never fill `bytes`"},
      {"count: 1, size: 1, align: 48", "align: 48 is not a power of two"},
      {"count: 1, size: 1, align: 0", "align: 0 is not a power of two"},
      {"count: 1, size: 1, align: 4", "align: must be between 8 and 1GiB"},
      {"count: 1, size: 1, align: 64, from: calloc", "align: aligned blocks come from posix_memalign"},
      {"count: 1, size: 1, from: nmap", "from: unknown name 'nmap'; did you mean 'mmap'?"},
      {"count: 1, size: 1, touch: page", "touch: unknown name 'page'; did you mean 'pages'?"},
      {"count: 1e6, size: 1GiB, touch: none",
       "a: when full it takes 977 TiB, more than a process can address"},
  };
  for (const auto& fault : faults)
    EXPECT_THAT(test::error_of([&] { workload_with(fault.first); }), HasSubstr("c.yaml:5: " + fault.second));
}

TEST(PatternChecks, ABadStepPhaseOrThreadIsNamedWithItsLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"steps: {free: aa}", "free: unknown pool 'aa'; expected one of: a"},
      {"steps: {aloc: a}", "unknown key 'aloc'; did you mean 'alloc'?"},
      {"steps: []", "steps: the list is empty"},
      {"steps: [free a]", "steps: 'free a' is not a step"},
      {"steps: {times: 2}", "steps: a step needs one of"},
      {"steps: {alloc: a, free: a}", "free: a step does one thing, and this one has `alloc` too"},
      {"steps: {fill: a, times: 2}", "times: it has no meaning with `fill`"},
      {"steps: {idle: 1s, timed: true}", "timed: it has no meaning with `idle`"},
      {"steps: {idle: 5}", "idle: '5' is not a time"},
      {"steps: {purge: false}", "purge: write `purge: true`"},
      {"steps: {free: a, times: 0}", "times: must be more than 0"},
      {"steps: {free: a, chance: 5}", "chance: '5' is more than certain"},
      {"steps: {free: a, pick: eldest}", "pick: unknown name 'eldest'; did you mean 'oldest'?"},
      {"steps: {alloc: a, pick: all}", "pick: only `free` can pick all"},
      {"steps: {free: a, pick: all, times: 2}", "pick: `all` leaves no room"},
      {"steps: {grow: a, by: 1KiB}", "steps: the key 'up_to' is missing"},
      {"steps: {grow: a, by: 1.5, up_to: 1MiB}", "by: write the bytes to add"},
      {"steps: {grow: a, by: 2x, up_to: 1MiB}", "by: write the bytes to add"},
      {"steps: {grow: a, by: 1, up_to: 100}", "up_to: no block would grow"},
      {"steps: {free: a, thread: t}", "thread: unknown thread 't'; the pattern has no `threads`"},
      {"threads: {t: {}}\n    steps: {free: a}", "t: no step runs on these threads"},
      {"threads: {t: {count: 2, then: exit}}", "count: threads that exit have no count"},
      {"threads: {t: {count: 2000}}", "t: the limit is 1,024 threads"},
      {"steps: {thread: t, steps: {free: a, thread: t}}\n    threads: {t: {}}",
       "thread: a step around this one"},
      {"phases: {steps: {free: a}}\n    steps: {free: a}",
       "phases: a pattern has `steps` or `phases`, not both"},
      {"phases: {once: true, steps: {free: a}}", "phases: every phase runs once"},
      {"phases: {growth: 2, steps: {free: a}}", "growth: it scales sizes from one time to the next"},
      {"phases: {growth: 2, times: 5000, steps: {free: a}}",
       "steps: this phase scales sizes by more than 1e12"},
  };
  for (const auto& fault : faults)
    EXPECT_THAT(test::error_of([&] { workload_with(plain_pool, fault.first); }),
                HasSubstr("c.yaml:6: " + fault.second));
}

TEST(PatternChecks, APoolIsCheckedAgainstItsSteps) {
  const auto error = [](const std::string& pool, const std::string& rest) {
    return test::error_of([&] { workload_with(pool, rest); });
  };
  const std::string grow = "steps: {grow: a, by: 1, up_to: 200}";
  EXPECT_THAT(error(plain_pool + ", prefill: false", "steps: {free: a}"),
              HasSubstr(":5: a: the pool starts empty"));
  EXPECT_THAT(error(plain_pool + ", prefill: false", grow), HasSubstr(":5: a: the pool starts empty"));
  EXPECT_THAT(error(plain_pool + ", align: 64", grow),
              HasSubstr(":6: grow: realloc does not keep a block aligned"));
  EXPECT_THAT(error("bytes: 1MiB, size: 100", grow),
              HasSubstr(":6: grow: a pool whose blocks grow is bounded by `count`"));
  EXPECT_THAT(error("count: 1, size: 0", "steps: {alloc: a, bytes: 1}"),
              HasSubstr(":6: bytes: the pool's blocks are empty"));
  EXPECT_THAT(error("bytes: 1000, size: 100", "phases: {times: 5, growth: 2, steps: {alloc: a}}"),
              HasSubstr(":5: size: a block can take 1.56 KiB"));
  EXPECT_THAT(error("count: 1, size: 1GiB", "phases: {scale: 2000, steps: {alloc: a}}"),
              HasSubstr(":5: size: the phases scale it to 1.95 TiB"));
}

TEST(PatternChecks, KeysThatAPatternCannotUseAreRefused) {
  const std::string rest = "threads: {t: {}}\n    steps: {free: a, thread: t}\n  ";
  EXPECT_THAT(test::error_of([&] { workload_with(plain_pool, rest + "threads: 2"); }),
              HasSubstr(":8: threads: a pattern that has"));
  EXPECT_THAT(test::error_of([&] { workload_with(plain_pool, rest + "params: {a: 1}"); }),
              HasSubstr(":8: params: only a module"));
  EXPECT_THAT(test::error_of([&] { workload_with(plain_pool, rest + "builtin: cache"); }),
              HasSubstr("`builtin` or `pattern`, not both"));
}

TEST(PatternChecks, PoolsMustFitTheMemoryLimit) {
  const auto error = [](const std::string& pool, const std::string& rest = "steps: {alloc: a}",
                        std::uint32_t threads = 1) {
    return test::error_of([&] {
      check_limits(*workload_with(pool, rest).as_kind<PatternPlan>()->compiled, threads, 100 * mib, 60s);
    });
  };
  EXPECT_EQ(error("count: 99, size: 1MiB"), "no error");
  EXPECT_THAT(error("count: 101, size: 1MiB"),
              HasSubstr("c.yaml:5: a: when full, this pool needs 101 MiB, but the memory limit is 100 MiB"));
  EXPECT_THAT(error("count: 101, size: 1MiB, prefill: false"), HasSubstr("needs 101 MiB"));
  EXPECT_THAT(error("count: 60, size: 1MiB", "steps: {alloc: a}", 2),
              HasSubstr("on 2 threads, this pool needs 120 MiB"));
  EXPECT_THAT(error("count: 60, size: 1MiB", "  b: {count: 50, size: 1MiB}\n    steps: {alloc: a}"),
              HasSubstr("60.0 MiB, and all the pools 110 MiB"));
  EXPECT_THAT(error("count: 60, size: 1MiB", "phases: {scale: 2, steps: {alloc: a}}"),
              HasSubstr("needs 120 MiB"));
  EXPECT_THAT(error("count: 60, size: 16", "steps: {grow: a, by: 100%, up_to: 2MiB}"),
              HasSubstr("needs 120 MiB"));
  EXPECT_THAT(error("count: 1, size: {mix: {16: 1e6, 200MiB: 1}}"), HasSubstr("needs 200 MiB"));
  EXPECT_THAT(error("count: 2e7, size: 0"), HasSubstr("needs 153 MiB"));
  EXPECT_THAT(error("count: 1e5, size: 16, from: mmap"), HasSubstr("this pool needs"));
  // What is never touched is never resident.
  EXPECT_EQ(error("count: 1000, size: 1MiB, touch: none"), "no error");
  EXPECT_EQ(error("count: 1000, size: 1MiB, touch: byte"), "no error");
}

TEST(PatternChecks, ACallMayNotIdleUntilItsTimeout) {
  const auto error = [](const std::string& steps) {
    return test::error_of([&] {
      check_limits(*workload_with(plain_pool, steps).as_kind<PatternPlan>()->compiled, 1, gib, 60s);
    });
  };
  EXPECT_THAT(error("steps: {times: 7, steps: [idle: 5s, idle: 5s]}"),
              HasSubstr("c.yaml:6: idle: a call would idle for 70.0 s"));
  EXPECT_EQ(error("steps: {times: 100, steps: {idle: 5s, every: 10}}"), "no error");
  EXPECT_EQ(error("phases: [{calls: 9, steps: {idle: 40s}}, steps: {idle: 40s}]"), "no error");
}

TEST(PatternChecks, IdleTimeMakesTheScheduleFreeUnlessItIsGiven) {
  EXPECT_EQ(workload_with(plain_pool).schedule, Schedule::rounds);
  EXPECT_EQ(workload_with(plain_pool, "steps: {idle: 1ms}").schedule, Schedule::free);
  EXPECT_EQ(workload_with(plain_pool, "steps: {idle: 1ms}\n  schedule: rounds").schedule, Schedule::rounds);
}

TEST(PatternChecks, LiveBytesAreForecast) {
  const auto pool = [](const std::string& text) {
    return workload_with(text).as_kind<PatternPlan>()->compiled->pools.front();
  };
  EXPECT_EQ(pool("count: 4096, size: 16..271").at_start.bytes, 4096 * 143.5);
  EXPECT_EQ(pool("count: 10, size: {mix: {100: 75%, 200..400: 25%}}").at_start.bytes, 1500);
  EXPECT_NEAR(pool("count: 1, size: {log: 1KiB..1MiB}").at_start.bytes, (mib - kib) / std::log(1024), 100);
  EXPECT_EQ(pool("bytes: 1MiB, size: 1KiB").when_full.blocks, 1024);
  EXPECT_EQ(pool("bytes: 1MiB, size: 1KiB, prefill: false").at_start.bytes, 0);
}

TEST(PatternChecks, ARangeThatMayHaveLostAUnitGetsAWarning) {
  const auto warnings = [](const std::string& size) {
    return workload_with("count: 1, size: " + size).as_kind<PatternPlan>()->compiled->warnings;
  };
  EXPECT_THAT(warnings("32..96 KiB"),
              testing::ElementsAre(HasSubstr("c.yaml:5: the range starts at 32 bytes")));
  for (const char* clear : {"32B..96KiB", "32KiB..96KiB", "0..512KiB", "16..4KiB", "16..128", "4KiB"})
    EXPECT_THAT(warnings(clear), testing::IsEmpty()) << clear;
}

TEST(PatternChecks, SlowdownIsJudgedOnlyWhereAYoungProcessDoesTheSameWork) {
  const auto why = [](const std::string& rest) {
    return workload_with(plain_pool, rest).traits.ages_differ_because;
  };
  EXPECT_EQ(why("steps: {replace: a}"), "");
  EXPECT_EQ(why("phases: [{once: true, steps: {free: a}}, steps: {replace: a}]"), "");
  EXPECT_THAT(why("phases: [{once: true, calls: 99, steps: {free: a}}, steps: {replace: a}]"),
              HasSubstr("another phase"));
  EXPECT_THAT(why("phases: [steps: {free: a}, steps: {alloc: a}]"), HasSubstr("another phase"));
  EXPECT_THAT(why("phases: {times: 2, growth: 2, steps: {alloc: a}}"), HasSubstr("another phase"));
  EXPECT_THAT(why("phases: [{once: true, steps: {free: a}}, steps: {idle: 1ms}]"),
              HasSubstr("no timed step"));
}

}  // namespace
}  // namespace heapsoak
