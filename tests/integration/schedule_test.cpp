#include <gmock/gmock.h>

#include "base/error.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using testing::HasSubstr;

double total_running_share(const SoakOutcome& run) {
  double total = 0;
  for (const Json& cell : run.cells()) total += cell["running_share"].get<double>();
  return total;
}

TEST(Rounds, EndEveryCellOnTheSameCall) {
  const SoakOutcome run =
      soak("duration: 2s\n" + calls_config("by-seed", 0, "threads: 2"), "--checks budget");
  ASSERT_EQ(run.status, 0) << run.out;
  EXPECT_GE(run.report["elapsed_seconds"], 2);
  for (const Json& cell : run.cells()) {
    EXPECT_EQ(cell["calls"], run.cell("by-seed")["calls"]);
    EXPECT_EQ(cell["counted_calls"], cell["calls"]);
  }
}

TEST(Rounds, RunOneCellAtATimeUnlessJobsSaysMore) {
  const std::string config = calls_config("busy", 100);
  const std::string flags = "--checks budget --calls 3000";
  // A process that starts last has a shorter life, so the shares can add up to a little over 1.
  EXPECT_LT(total_running_share(soak("jobs: 1\n" + config, flags)), 1.2);
  const SoakOutcome crowded = soak("jobs: 1000\n" + config, flags);
  EXPECT_GT(total_running_share(crowded), 1.5);
  EXPECT_THAT(crowded.err, HasSubstr("waiting for a core"));
}

TEST(Rounds, LetAVerySlowCellLagWithItsOwnCounts) {
  const SoakOutcome run = soak(calls_config("slow-on-jemalloc", 5000),
                               "--checks budget --duration 3s --allocators glibc,jemalloc");
  const Json& slow = run.cell("slow-on-jemalloc", "jemalloc");
  EXPECT_GT(run.cell("slow-on-jemalloc")["calls"], 5 * slow["calls"].get<int>());
  EXPECT_EQ(slow["allocations_per_call"], 2);
  EXPECT_LE(slow["counted_calls"], slow["calls"]);
}

TEST(Rounds, MakeExactlyTheCallsAskedForOnAnyNumberOfThreads) {
  const SoakOutcome run =
      soak(calls_config("allocate", 1, "threads: 300"), "--checks budget --calls 1001 --allocators glibc");
  EXPECT_EQ(run.cell("allocate")["calls"], 1001);
  EXPECT_EQ(run.cell("allocate")["allocations"], 1001);
  EXPECT_THAT(run.err, HasSubstr("300 threads"));
}

TEST(FreeSchedule, RunsCellsOneAfterAnotherWithoutWaiting) {
  const SoakOutcome run =
      soak("jobs: 1\n" + calls_config("busy", 100, "schedule: free") + scenario("calls", "allocate", 1),
           "--checks budget --duration 8s --allocators glibc,mimalloc");
  ASSERT_EQ(run.status, 0) << run.out;
  const Json& first = run.cell("busy");
  const Json& second = run.cell("busy", "mimalloc");
  EXPECT_GT(first["running_share"], 0.7);
  EXPECT_GT(second["running_share"], 0.7);
  EXPECT_LE(first["resident_history"].back()["seconds"], second["resident_history"].front()["seconds"]);
  EXPECT_GT(run.cell("allocate")["calls"], 0);
}

TEST(Rate, IsKeptByEveryCellAtOnce) {
  const SoakOutcome run =
      soak(calls_config("allocate", 3, "rate: 500, threads: 2"), "--checks budget --duration 2s");
  for (const Json& cell : run.cells()) {
    EXPECT_LE(cell["calls"], 500 * run.report["elapsed_seconds"].get<double>() + 2);
    EXPECT_GE(cell["calls"], 500);
    EXPECT_EQ(cell["allocations_per_call"], 3);
  }
}

TEST(Rate, ThatCannotBeKeptIsNoted) {
  const SoakOutcome run =
      soak(calls_config("busy", 2000, "rate: 5000"), "--checks budget --duration 1500ms --allocators glibc");
  EXPECT_THAT(run.out, HasSubstr("of the 5,000 asked for"));
}

}  // namespace
}  // namespace heapsoak::test
