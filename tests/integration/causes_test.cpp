#include <gmock/gmock.h>

#include <csignal>

#include "base/error.hpp"
#include "support/soak.hpp"
#include "support/system.hpp"

namespace heapsoak::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string heaps_config(const std::string& name, long n = 0, const std::string& more = "") {
  return "workloads:\n" + scenario("heaps", name, n, more);
}

// A slowdown may come with any of them.
Words memory_kinds(const Json& cell) {
  Words found = kinds(cell);
  std::erase(found, "slowdown");
  return found;
}

struct Planted {
  const char* scenario;
  long n;
  const char* kind;
  double bytes_per_call;
};

void PrintTo(const Planted& planted, std::ostream* out) { *out << planted.scenario; }

class PlantedFault : public testing::TestWithParam<Planted> {};

TEST_P(PlantedFault, GetsExactlyItsOwnNameUnderEveryAllocator) {
  const Planted planted = GetParam();
  const SoakOutcome run = soak(heaps_config(planted.scenario, planted.n), "--calls 200000");
  EXPECT_EQ(run.status, 1);
  for (const std::string& allocator : every_allocator) {
    const Json& cell = run.cell(planted.scenario, allocator);
    ASSERT_THAT(memory_kinds(cell), ElementsAre(planted.kind)) << allocator << run.out;
    if (planted.bytes_per_call == 0) continue;
    const Json& finding = cell["findings"][0];
    EXPECT_NEAR(finding["growth_bytes_per_call"].get<double>(), planted.bytes_per_call,
                0.1 * planted.bytes_per_call);
    EXPECT_GT(finding["growth_bytes_per_hour"], 0);
    EXPECT_GT(finding["seconds_to_limit"], 0);
    EXPECT_TRUE(finding["advice"].is_string());
  }
}

INSTANTIATE_TEST_SUITE_P(Causes, PlantedFault,
                         testing::Values(Planted{"leak", 104, "leak", 104},
                                         Planted{"tiny-leak", 100, "leak", 0},
                                         Planted{"growing-buffer", 100, "leak", 100},
                                         Planted{"doubling-vector", 200000, "leak", 64},
                                         Planted{"map-pages", 64, "off_heap_growth", 64},
                                         Planted{"static-pages", 64, "off_heap_growth", 64}));

TEST(Causes, AreNotFoundInHealthyLookAlikes) {
  const SoakOutcome run =
      soak(heaps_config("churn") + scenario("heaps", "fill-and-stop", 40000) +
               scenario("heaps", "sawtooth", 9000) + scenario("heaps", "wander") +
               scenario("heaps", "large-set", 400000) + scenario("heaps", "doubling-vector", 145000),
           "--calls 200000");
  EXPECT_EQ(run.status, 0) << run.out;
  for (const Json& cell : run.cells()) EXPECT_THAT(kinds(cell), IsEmpty());
}

TEST(Causes, AreNotFoundInASawtoothThatIsAlmostInStepWithTheSamples) {
  for (const long period : {2047, 4090, 20376, 25000}) {
    const SoakOutcome run = soak(heaps_config("sawtooth", period), "--calls 800000 --allocators glibc");
    EXPECT_THAT(memory_kinds(run.cell("sawtooth")), IsEmpty()) << run.out;
  }
}

TEST(Causes, AnArrayThatIsTouchedBitByBitPassesIfItFitsTheLimit) {
  const std::string config = heaps_config("touch-gradually", 100);
  const SoakOutcome fitting = soak(config, "--calls 200000");
  EXPECT_EQ(fitting.status, 0) << fitting.out;
  const SoakOutcome run = soak("memory_limit: 200MiB\n" + config, "--calls 200000");
  for (const Json& cell : run.cells()) {
    ASSERT_THAT(memory_kinds(cell), ElementsAre("growth")) << run.out;
    EXPECT_NEAR(cell["findings"][0]["growth_bytes_per_call"].get<double>(), 100, 10);
  }
}

TEST(Causes, AlignedChurnIsFragmentationOnGlibcOnly) {
  if (!glibc_fragments_under_aligned_churn()) GTEST_SKIP() << no_aligned_fragmentation;
  const SoakOutcome run = soak(heaps_config("aligned-churn"), "--calls 200000");
  const Json& glibc = run.cell("aligned-churn");
  ASSERT_THAT(memory_kinds(glibc), ElementsAre("fragmentation")) << run.out;
  EXPECT_EQ(glibc["findings"][0]["unaffected_allocators"], Json({"jemalloc", "mimalloc", "tcmalloc", "tbb"}));
  for (const Json& cell : run.cells()) EXPECT_EQ(kinds(cell).empty(), &cell != &glibc) << run.out;
}

TEST(Causes, GrowthOutsideIsNotBlamedOnAHeapThatIsSlowToAsk) {
  const SoakOutcome run =
      soak(heaps_config("static-pages-and-holes", 64), "--calls 200000 --allocators glibc");
  EXPECT_THAT(memory_kinds(run.cell("static-pages-and-holes")), ElementsAre("off_heap_growth")) << run.out;
}

TEST(Causes, WithoutCountsARiseIsGrowth) {
  EXPECT_THAT(
      memory_kinds(soak(module_config("own_malloc"), "--calls 200000 --allocators glibc").cell("own_malloc")),
      ElementsAre("growth"));
}

TEST(Causes, RetentionIsAllowedByDefaultAndBloatIsNot) {
  const SoakOutcome retained = soak(heaps_config("pinned-peak", 128), "--calls 50000");
  EXPECT_EQ(retained.status, 0) << retained.out;
  for (const Json& cell : retained.cells()) EXPECT_THAT(kinds(cell), ElementsAre("retention"));
  if (has_mimalloc_3()) GTEST_SKIP() << "mimalloc 3 shares its free pages among threads";
  const SoakOutcome bloated =
      soak(heaps_config("arena-per-thread", 15), "--calls 50000 --allocators mimalloc,tcmalloc");
  EXPECT_EQ(bloated.status, 1);
  EXPECT_THAT(kinds(bloated.cell("arena-per-thread", "mimalloc")), ElementsAre("bloat"));
  EXPECT_THAT(kinds(bloated.cell("arena-per-thread", "tcmalloc")), IsEmpty());
}

TEST(Causes, WorkThatGrowsIsASlowdown) {
  const SoakOutcome run = soak(heaps_config("slow-down", 10), "--calls 150000 --allocators glibc");
  ASSERT_THAT(kinds(run.cell("slow-down")), ElementsAre("slowdown")) << run.out;
  EXPECT_GT(run.cell("slow-down")["findings"][0]["slowdown_factor"], 2);
}

TEST(Verdict, PassesASteadyCellHoweverFastItIs) {
  const SoakOutcome run = soak(module_config("empty"), "--calls 50000");
  EXPECT_EQ(run.status, 0) << run.out;
  EXPECT_THAT(run.out, HasSubstr("Slowdown is not judged"));
}

TEST(Verdict, IsInconclusiveOnTooFewCallsAndSaysHowManyMore) {
  const SoakOutcome run = soak(heaps_config("churn"), "--calls 4 --allocators glibc");
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.out, HasSubstr("more calls"));
}

TEST(Verdict, ShowsAnAllowedFindingWithoutFailing) {
  const std::string flags = "--calls 50000 --allocators glibc,tbb";
  const SoakOutcome all = soak(heaps_config("leak", 100, "allow: [leak]"), flags);
  EXPECT_EQ(all.status, 0);
  EXPECT_THAT(all.out, AllOf(HasSubstr("leak"), HasSubstr("allowed")));
  const SoakOutcome one = soak(heaps_config("leak", 100, "allow: {tbb: [leak]}"), flags);
  EXPECT_EQ(one.cell("leak", "tbb")["verdict"], "pass");
  EXPECT_EQ(one.cell("leak", "tbb")["findings"][0]["allowed"], true);
  EXPECT_EQ(one.cell("leak", "glibc")["verdict"], "fail");
}

TEST(Verdict, IsKeptCurrentWhileItRuns) {
  for (const std::string command : {"run", "serve"}) {
    LiveSoak live(command,
                  "duration: 8h\n" + heaps_config("leak", 1000, "rate: 2000") +
                      scenario("heaps", "churn", 0, "rate: 2000"),
                  "--allocators glibc");
    const auto gauge = [&](const char* name, const char* workload, const char* more) {
      return series_value(live.metrics(), fmt::format(R"(heapsoak_{}{{workload="{}",allocator="glibc"{}}})",
                                                      name, workload, more));
    };
    const char* leak = R"(,kind="leak",allowed="false")";
    EXPECT_TRUE(eventually([&] {
      EXPECT_EQ(gauge("finding", "churn", leak), 0);
      return gauge("finding", "leak", leak) == 1 && gauge("cell_verdict", "churn", R"(,verdict="pass")") == 1;
    })) << command;
    // Counts prove the leak before the resident size has a slope.
    EXPECT_TRUE(eventually([&] { return gauge("resident_growth_bytes_per_hour", "leak", "") > 1e9; }));
    EXPECT_GT(gauge("memory_limit_bytes", "leak", ""), 0);
    EXPECT_THAT(memory_kinds(live.stop(SIGTERM).cell("leak")), ElementsAre("leak"));
  }
}

}  // namespace
}  // namespace heapsoak::test
