#include <gmock/gmock.h>

#include "base/error.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using testing::AllOf;
using testing::Ge;
using testing::HasSubstr;
using testing::Le;

TEST(Memory, HasAPeakThatLastedAnInstant) {
  const SoakOutcome run = soak(calls_config("peak", 200), "--checks budget --calls 2000");
  for (const std::string& allocator : every_allocator) {
    const Json& cell = run.cell("peak", allocator);
    EXPECT_THAT(cell["peak_resident_bytes"].get<double>(), AllOf(Ge(200 * mib), Le(232 * mib))) << allocator;
    EXPECT_GE(cell["minor_page_faults"], 100) << allocator;
    for (const Json& point : cell["resident_history"])
      EXPECT_LT(point["resident_bytes"], 32 * mib) << allocator;
  }
}

TEST(Memory, HasTheAllocatorsOwnStatisticsOrNull) {
  const SoakOutcome run = soak(calls_config("keep-a-mebibyte"), "--checks budget --calls 100");
  const auto statistic = [&](const char* allocator, const char* name) {
    return run.cell("keep-a-mebibyte", allocator)["allocator_statistics"][name];
  };
  for (const char* allocator : {"glibc", "jemalloc", "tcmalloc"})
    EXPECT_THAT(statistic(allocator, "allocated_bytes").get<double>(), AllOf(Ge(1e6), Le(1.5e6)))
        << allocator;
  EXPECT_GE(statistic("jemalloc", "active_bytes"), statistic("jemalloc", "allocated_bytes"));
  EXPECT_GE(statistic("jemalloc", "resident_bytes"), statistic("jemalloc", "active_bytes"));
  EXPECT_TRUE(statistic("mimalloc", "allocated_bytes").is_null());
  EXPECT_TRUE(statistic("tbb", "allocated_bytes").is_null());
}

TEST(Memory, IsAccountedForInFourParts) {
  const SoakOutcome run =
      soak("workloads:\n" + scenario("heaps", "leak", 1000) + scenario("heaps", "map-pages", 4),
           "--checks budget --calls 20000");
  for (const Json& cell : run.cells()) {
    SCOPED_TRACE(cell["workload"].dump() + cell["allocator"].dump());
    for (const Json& point : cell["resident_history"]) {
      double sum = 0;
      for (const char* part :
           {"live_bytes", "held_not_live_bytes", "outside_allocator_bytes", "harness_bytes"}) {
        EXPECT_GE(point[part], 0) << part;
        sum += point[part].get<double>();
      }
      EXPECT_EQ(sum, point["resident_bytes"]);
    }
    const bool leaks = cell["workload"] == "leak";
    const Json& account = cell["resident_account"];
    EXPECT_NEAR(account["live_bytes"].get<double>(), 4.2e6 + (leaks ? 20e6 : 0), 0.2e6);
    EXPECT_NEAR(account["outside_allocator_bytes"].get<double>(), leaks ? 0 : 5000 * 4096, 1 * mib);
  }
}

TEST(Memory, ThatAPurgeGivesBackIsMeasuredAfterTheLastSample) {
  const Json cell = soak("workloads:\n" + scenario("heaps", "arena-per-thread", 4),
                         "--checks budget --calls 10 --allocators glibc")
                        .cell("arena-per-thread");
  EXPECT_GT(cell["resident_bytes"], 30 * mib);
  EXPECT_GT(cell["purge_returned_bytes"], 28 * mib);
}

TEST(Latency, IsRightWithEitherClock) {
  for (const char* clock : {"", "monotonic"}) {
    ::setenv("HEAPSOAK_CLOCK", clock, 1);
    const Sandbox folder;
    const SoakOutcome run =
        soak_in(folder, calls_config("busy", 300), "--checks budget --calls 1000 --allocators glibc");
    // A call spins until a deadline, so it cannot be shorter, and all calls together cannot outlast the run.
    const Json& latency = run.cell("busy")["latency_seconds"];
    EXPECT_GE(latency["p50"], 0.97 * 300e-6) << run.report["clock"];
    EXPECT_LE(
        std::stod(sql(
            folder,
            "SELECT max(total_call_ticks * seconds_per_tick * 1e9 / running_ns) FROM samples, starts WHERE calls = 1000")),
        1.01);
    EXPECT_LE(latency["p50"], latency["p99"]);
    EXPECT_LE(latency["p999"], latency["max"]);
    EXPECT_TRUE(*clock == '\0' || run.report["clock"] == "clock_gettime");
  }
  ::unsetenv("HEAPSOAK_CLOCK");
}

TEST(Latency, LeavesWarmUpOut) {
  const Json cell =
      soak(calls_config("cold-start", 20'000), "--checks budget --calls 5000 --allocators glibc")
          .cell("cold-start");
  EXPECT_GE(cell["warm_up"]["calls"], 20);
  EXPECT_GE(cell["warm_up"]["latency_seconds"]["max"], 0.019);
  EXPECT_LT(cell["latency_seconds"]["p50"], cell["warm_up"]["latency_seconds"]["mean"]);
  EXPECT_EQ(cell["calls"], 5000);
}

TEST(Latency, LeavesThePauseOfAPacedCellOut) {
  const SoakOutcome run =
      soak(calls_config("busy", 50, "rate: 200"), "--checks budget --calls 100 --allocators glibc");
  const double between_calls = run.report["elapsed_seconds"].get<double>() / 100;
  EXPECT_LT(run.cell("busy")["latency_seconds"]["p50"], between_calls / 4);
  EXPECT_GE(run.report["elapsed_seconds"], 0.49);
}

std::string parser(const std::string& variant, const std::string& size) {
  return fmt::format("  - {{name: {0}, builtin: parser, params: {{variant: {0}, size: {1}}}}}\n", variant,
                     size);
}

TEST(Builtins, ParserVariantsDoTheSameWorkWithFewerAllocations) {
  const Words variants{"nodes", "reuse", "presized", "indexed", "arena"};
  std::string config = "workloads:\n";
  for (const std::string& variant : variants) config += parser(variant, "large");
  // A tree whose checksum is not the generated document's is a failed call.
  const SoakOutcome run = soak(config, "--checks budget --calls 16 --allocators glibc");
  ASSERT_EQ(run.status, 0) << run.out;
  const Json& most = run.cell("nodes")["allocations_per_call"];
  EXPECT_NEAR(most.get<double>(), 180'000, 20'000);
  for (const std::string& variant : std::span(variants).subspan(1)) {
    EXPECT_LT(run.cell(variant)["allocations_per_call"], most) << variant;
  }
}

TEST(Builtins, AreHealthyUnderEveryAllocator) {
  const SoakOutcome run = soak("workloads:\n" + parser("nodes", "small") +
                                   "  - {name: cache, builtin: cache, params: {entries: 1000}}\n"
                                   "  - {name: handover, builtin: handover}\n"
                                   "  - {name: compute, builtin: compute}\n",
                               "--calls 3000");
  EXPECT_EQ(run.status, 0) << run.out;
  EXPECT_EQ(run.cell("compute")["allocations"], 0);
  EXPECT_EQ(run.cell("handover")["allocations_per_call"], 256);
  EXPECT_GT(run.cell("cache")["live_bytes"], 100'000);
}

TEST(Builtins, RefuseAnUnknownParam) {
  for (const char* params : {"variant: aren", "varient: arena"}) {
    const SoakOutcome run =
        soak(fmt::format("workloads: [{{name: p, builtin: parser, params: {{{}}}}}]", params), "--calls 1");
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, AllOf(HasSubstr("soak.yaml:1"), HasSubstr("variant")));
  }
}

TEST(Arena, IsOutsideTheAllocatorAndFailsWhenFull) {
  const std::string flags = "--checks budget --calls 20 --allocators glibc";
  const Json cell = soak(calls_config("arena", 1 << 20), flags).cell("arena");
  EXPECT_EQ(cell["allocations"], 0);
  EXPECT_NEAR(cell["resident_account"]["outside_allocator_bytes"].get<double>(), 10 * mib, 2.5 * mib);
  EXPECT_EQ(soak(calls_config("arena", 1 << 20, "arena: 8MiB"), flags).cell("arena")["failed_calls"], 4);
}

}  // namespace
}  // namespace heapsoak::test
