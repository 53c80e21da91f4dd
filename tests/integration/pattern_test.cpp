#include <gmock/gmock.h>

#include "base/error.hpp"
#include "support/soak.hpp"
#include "support/system.hpp"

namespace heapsoak::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

std::string workload(const std::string& name, const std::string& pattern, const std::string& more = "") {
  return fmt::format("  - {{name: {}, {}pattern: {{{}}}}}\n", name, more.empty() ? "" : more + ", ", pattern);
}

SoakOutcome count(const std::string& workloads, int calls, const std::string& allocators = "glibc") {
  return soak("workloads:\n" + workloads,
              fmt::format("--checks budget --calls {} --allocators {}", calls, allocators));
}

Outcome check(const std::string& config) {
  const Sandbox folder;
  return run_program(heapsoak_command({"check", folder.write("c.yaml", config)}));
}

double less_harness(const Json& cell) {
  return cell["resident_bytes"].get<double>() - cell["resident_account"]["harness_bytes"].get<double>();
}

// glibc gives exactly 104 usable bytes for 104.
TEST(Pattern, CountsAreThePatternsOwnAndPrefillIsOnlyLive) {
  const std::string pool = "pools: {a: {count: 1000, size: 104}}, ";
  const SoakOutcome run = count(
      workload("plain", pool + "steps: {replace: a, times: 7}") +
          workload("copies", pool + "steps: {replace: a, times: 7}", "threads: 2") +
          workload("sleepers",
                   pool + "threads: {t: {count: 9}}, steps: [{free: a, times: 7}, {fill: a, thread: t}]") +
          workload("leavers", pool + "threads: {t: {then: exit}}, steps: {replace: a, times: 7, thread: t}") +
          workload("purging", pool + "steps: [{replace: a, times: 7}, purge, idle: 1us]"),
      200);
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  for (const Json& cell : run.cells()) {
    SCOPED_TRACE(cell["workload"]);
    EXPECT_EQ(cell["allocations"], 1400);
    EXPECT_EQ(cell["frees"], 1400);
    EXPECT_EQ(cell["max_allocations_per_call"], 7);
    EXPECT_EQ(cell["bytes_per_call"], 7 * 104);
    // A block that is cut from a slightly larger hole keeps the rest.
    EXPECT_NEAR(cell["live_bytes"].get<double>(), cell["workload"] == "copies" ? 208'000 : 104'000, 100);
  }
}

TEST(Pattern, EachReallocAndCallocIsOneAllocationAndPagesAreNone) {
  const SoakOutcome run =
      count(workload("grow",
                     "pools: {a: {count: 1, size: 100, from: calloc}}, steps: {grow: a, by: 100%, up_to: "
                     "400, times: 3}") +
                workload("pages", "pools: {a: {count: 20, size: 1MiB, from: mmap}}, steps: {replace: a}"),
            20, "glibc,jemalloc");
  EXPECT_EQ(run.cell("grow")["allocations_per_call"], 3);
  EXPECT_EQ(run.cell("grow")["bytes_per_call"], 200 + 400 + 100);
  for (const char* allocator : {"glibc", "jemalloc"}) {
    const Json& pages = run.cell("pages", allocator);
    EXPECT_EQ(pages["allocations"], 0);
    EXPECT_NEAR(pages["resident_account"]["outside_allocator_bytes"].get<double>(), 20 * mib, mib);
  }
}

// Free cells are counted in place, so each figure is that allocator's own.
TEST(Pattern, OneSeedGivesTheSameRequestsUnderEveryAllocator) {
  const std::string workloads = "workloads:\n" + workload("w", R"(
      pools: {cache: {bytes: 1MiB, size: {log: 16..64KiB}}, strings: {count: 50, size: 0..99}, tiles: {count: 9, size: 1..5000, align: 64}},
      threads: {t: {count: 2}},
      steps: [{alloc: cache, bytes: 9KiB, thread: t}, {grow: strings, by: 50%, up_to: 4KiB}, {replace: tiles, chance: 30%}])",
                                                          "schedule: free");
  const SoakOutcome run = soak(workloads, "--checks budget --calls 300");
  ASSERT_EQ(run.cells().size(), every_allocator.size()) << run.err;
  for (const Json& cell : run.cells()) {
    EXPECT_EQ(cell["counted"], "in_place");
    for (const char* key : {"allocations", "allocated_bytes", "max_allocations_per_call"})
      EXPECT_EQ(cell[key], run.cell("w")[key]) << cell["allocator"] << key;
  }
  EXPECT_NE(soak("seed: 2\n" + workloads, "--checks budget --calls 300 --allocators glibc")
                .cell("w")["allocated_bytes"],
            run.cell("w")["allocated_bytes"]);
}

TEST(Pattern, TheEnginesTablesAreTheHarnesssAndAtMost24BytesABlock) {
  const SoakOutcome run = count(
      workload("few",
               "pools: {a: {bytes: 64MiB, size: 16, prefill: false}}, steps: {alloc: a, pick: oldest}") +
          workload("many",
                   "pools: {a: {bytes: 64MiB, size: 16, prefill: false}}, steps: {alloc: a, pick: oldest, "
                   "times: 50000}"),
      10, "glibc,jemalloc");
  for (const char* allocator : {"glibc", "jemalloc"}) {
    const Json& few = run.cell("few", allocator)["resident_account"];
    const Json& many = run.cell("many", allocator)["resident_account"];
    EXPECT_NEAR(many["harness_bytes"].get<double>() - few["harness_bytes"].get<double>(), 24 * 500'000,
                512 * kib);
    EXPECT_LT(many["outside_allocator_bytes"].get<double>(), mib);
  }
  EXPECT_NEAR(less_harness(run.cell("many")), 32 * 500'000, 3 * mib);
}

TEST(Pattern, IdleTimeAndUntimedStepsAreInNoLatency) {
  const std::string pool = "pools: {a: {count: 1, size: 16}}, ";
  const SoakOutcome run = count(workload("napping", pool + "steps: [replace: a, idle: 20ms]") +
                                    workload("untimed", pool + "steps: {replace: a, timed: false}"),
                                15);
  EXPECT_LT(run.cell("napping")["latency_seconds"]["p50"].get<double>(), 0.01);
  EXPECT_GE(run.cell("napping")["resident_history"].back()["seconds"].get<double>(), 0.3);
  EXPECT_EQ(run.cell("untimed")["calls"], 15);
  EXPECT_TRUE(run.cell("untimed")["latency_seconds"]["p50"].is_null());
}

TEST(Pattern, APurgeStepGivesMemoryBackOrSaysThatItCannot) {
  const std::string start = "pools: {a: {count: 20000, size: 2000}}, steps: [{free: a, pick: all, keep: 1}";
  const SoakOutcome run = count(workload("kept", start + "]") + workload("purged", start + ", purge]"), 2);
  EXPECT_GT(less_harness(run.cell("kept")), 35 * mib);
  EXPECT_LT(less_harness(run.cell("purged")), 5 * mib);
  const SoakOutcome unknown =
      soak(fmt::format("allocators: [{{name: mine, library: '{}'}}]\nworkloads:\n{}",
                       test_module("forwarding_allocator"), workload("purged", start + ", purge]")),
           "--calls 2");
  EXPECT_NE(unknown.status, 0);
  EXPECT_THAT(unknown.out + unknown.err, HasSubstr("knows no way to purge this allocator"));
}

TEST(Pattern, ARequestThatFailsIsAnErrorThatNamesItsPool) {
  const Sandbox folder;
  const auto run_with = [&](const std::string& prefill) {
    folder.write("c.yaml", "workloads:\n" +
                               workload("w", "pools: {vast: {count: 1, size: 512GiB, touch: none, prefill: " +
                                                 prefill + "}}, steps: {alloc: vast}"));
    Words command{"prlimit", fmt::format("--as={}", 64 * gib)};
    for (const std::string& word : heapsoak_command(
             {"run", "c.yaml", "--calls", "3", "--allocators", "glibc", "--listen", "off", "--out", prefill}))
      command.push_back(word);
    return run_program(command, folder.path());
  };
  const std::string cause = "pool 'vast': malloc of 549755813888 bytes failed";
  const Outcome in_a_call = run_with("false");
  EXPECT_EQ(in_a_call.status, 1);
  EXPECT_THAT(in_a_call.out, HasSubstr("3 of 3 calls failed. Call 1 failed: " + cause));
  const Outcome in_set_up = run_with("true");
  EXPECT_EQ(in_set_up.status, 2);
  EXPECT_THAT(in_set_up.err, HasSubstr(cause));
}

TEST(Pattern, CheckGivesTheLiveBytesOrTheFault) {
  const std::string config = R"(workloads:
  - name: w
    threads: 2
    pattern:
      pools:
        buffers: {count: 64, size: 32KiB..96KiB}
        later: {count: 1024, size: 1KiB, prefill: false}
      steps:
        - alloc: later
)";
  EXPECT_THAT(
      check(config).out,
      HasSubstr("w: expected live bytes are 8.00 MiB at the start, and 10.0 MiB with every pool full."));
  const Outcome typo = check(config + "        - free: bufers\n");
  EXPECT_EQ(typo.status, 2);
  EXPECT_THAT(typo.err, HasSubstr("c.yaml:10: free: unknown pool 'bufers'; did you mean 'buffers'?"));
  const Outcome too_large = check(config + "memory_limit: 9MiB\n");
  EXPECT_EQ(too_large.status, 2);
  EXPECT_THAT(too_large.err,
              HasSubstr("c.yaml:6: buffers: when full on 2 threads, this pool needs 8.00 MiB"));
}

TEST(Pattern, AVariantIsGivenAsAMultipleOfItsOriginalsTime) {
  const std::string pool = "pools: {a: {count: 10, size: 64}}, ";
  const SoakOutcome run = count(
      workload("once", pool + "steps: {replace: a, times: 100}") +
          workload("often", pool + "steps: {replace: a, times: 10000}", "variant_of: once") +
          workload("phased", pool + "phases: [steps: {free: a}, steps: {alloc: a}]", "variant_of: once"),
      200);
  const auto ratio = [&](const char* key) {
    const double value = run.cell("often")["latency_seconds"][key].get<double>() /
                         run.cell("once")["latency_seconds"][key].get<double>();
    return value < 9.95 ? fmt::format("{:#.2g}", value) : fmt::format("{:.0f}", value);
  };
  EXPECT_THAT(run.out,
              HasSubstr(fmt::format(
                  "often: Against once, a call took {} times as long on average, and {} times at the median.",
                  ratio("mean"), ratio("p50"))));
  EXPECT_THAT(run.cell("phased")["notes"], IsEmpty());
}

TEST(Pattern, PhasesThatGetHeavierAreNoSlowdown) {
  const SoakOutcome run =
      soak("workloads:\n" + workload("w",
                                     "pools: {a: {count: 10, size: 64}}, phases: [{calls: 500, steps: "
                                     "{replace: a}}, {calls: 500, steps: {replace: a, times: 999}}]"),
           "--calls 1000 --allocators glibc");
  EXPECT_THAT(kinds(run.cell("w")), IsEmpty());
  EXPECT_THAT(run.out, HasSubstr("Slowdown is not judged: a young process would be in another phase"));
}

// The limit keeps the result from depending on this machine's memory.
TEST(Catalogue, EveryFileIsValid) {
  std::vector<fs::path> files{fs::directory_iterator(source_dir() / "config/cases"), {}};
  EXPECT_EQ(files.size(), 12);
  files.insert(files.end(),
               {source_dir() / "config/pages-against-heap.yaml", source_dir() / "config/demo.yaml"});
  for (const fs::path& file : files) {
    const Outcome outcome = run_program(heapsoak_command({"check", file, "--memory-limit", "2GiB"}));
    EXPECT_EQ(outcome.status, 0) << file << outcome.err;
    // Its case is mimalloc 2's, and so is a setting.
    if (file.stem() == "arena-per-thread" && has_mimalloc_3()) continue;
    EXPECT_THAT(outcome.err, IsEmpty()) << file;
  }
}

// The demo's pace only stretches it to a length that people can watch.
TEST(Catalogue, TheDemoFindsFragmentationAndPasses) {
  if (!glibc_fragments_under_aligned_churn()) GTEST_SKIP() << no_aligned_fragmentation;
  std::string config = read_file(source_dir() / "config/demo.yaml", mib);
  config.insert(config.find("rate: 500"), "# ");
  const SoakOutcome run = soak(config, "--calls 22000 --workloads aligned-churn --allocators glibc");
  EXPECT_EQ(run.status, 0) << run.out;
  EXPECT_THAT(kinds(run.cell("aligned-churn")), testing::Contains("fragmentation"));
  // deploy/quickstart.sh looks for this line.
  EXPECT_THAT(run.out, HasSubstr("\naligned-churn on glibc: fragmentation"));
}

TEST(Catalogue, TheHelpfulSettingHelps) {
  if (!glibc_fragments_under_aligned_churn()) GTEST_SKIP() << no_aligned_fragmentation;
  const SoakOutcome run = soak(read_file(source_dir() / "config/cases/aligned-fixed-size.yaml", mib),
                               "--calls 100000 --checks budget --allocators glibc,glibc-no-tcache,mimalloc");
  EXPECT_GT(less_harness(run.cell("aligned-fixed-size")), 100 * mib);
  EXPECT_LT(less_harness(run.cell("aligned-fixed-size", "glibc-no-tcache")), 30 * mib);
  EXPECT_LT(less_harness(run.cell("aligned-fixed-size", "mimalloc")), 30 * mib);
}

}  // namespace
}  // namespace heapsoak::test
