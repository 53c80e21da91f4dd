// What a program holds beside its heap, and where its growth will end.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/text.hpp"
#include "support/servers.hpp"

namespace heapsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// Soaks one way of holdings.c as `faulty`, and beside it its fix, which must have no finding.
SoakOutcome beside_its_fix(const std::string& way, const std::string& duration = "5s") {
  SoakOutcome run = soak(fmt::format("jobs: 2\nworkloads: [{{name: faulty, command: ['{0}', {1}]}}, "
                                     "{{name: fixed, command: ['{0}', {1}, fixed]}}]",
                                     test_program("holdings"), way),
                         "--allocators glibc --duration " + duration);
  EXPECT_THAT(failing_kinds(run.cell("fixed")), IsEmpty()) << run.out;
  return run;
}

SoakOutcome alone(const std::string& way, const std::string& flags) {
  return exec("--allocators glibc " + flags, {test_program("holdings"), way});
}

Json finding_of(const Json& cell, const std::string& kind) {
  for (const Json& finding : cell.at("findings")) {
    if (finding.at("kind") == kind) return finding;
  }
  throw std::runtime_error(fmt::format("no {} in {}", kind, cell.at("findings").dump()));
}

TEST(Holdings, SocketsPileUpAndAPoolDoesNot) {
  const SoakOutcome run = beside_its_fix("sockets");
  ASSERT_THAT(failing_kinds(run.cell("faulty")), ElementsAre("resource_leak")) << run.out;
  const Json leak = finding_of(run.cell("faulty"), "resource_leak");
  EXPECT_EQ(leak["resource"], "descriptors");
  EXPECT_THAT(leak["message"].get<std::string>(), HasSubstr("What piles up is sockets."));
  EXPECT_GT(leak["seconds_to_limit"], 0);
  ASSERT_EQ(leak["sites"].size(), 1) << run.out;
  EXPECT_THAT(leak["sites"][0]["frames"][0].get<std::string>(), HasSubstr("sockets (holdings.c:"));
  EXPECT_GT(leak["sites"][0]["descriptors"], 50);
  EXPECT_EQ(leak["sites"][0]["bytes"], nullptr);
}

TEST(Holdings, AnonymousMappingsNameTheCallerThatKeepsThem) {
  const Json growth = finding_of(beside_its_fix("anonymous").cell("faulty"), "off_heap_growth");
  EXPECT_EQ(growth["part"], "anonymous");
  EXPECT_THAT(growth["sites"].at(0)["frames"].dump(), HasSubstr("anonymous (holdings.c:"));
  EXPECT_THAT(growth["sites"].dump(), Not(HasSubstr("map_scratch")));
}

TEST(Holdings, ZombiesAreCounted) {
  const Json leak = finding_of(beside_its_fix("zombies", "8s").cell("faulty"), "resource_leak");
  EXPECT_EQ(leak["resource"], "processes");
  EXPECT_THAT(leak["message"].get<std::string>(), HasSubstr("zombies of holdings"));
}

TEST(Holdings, ThreadsThatAreNeverJoinedKeepTheirStacks) {
  const SoakOutcome run = beside_its_fix("unjoined", "12s");
  EXPECT_EQ(finding_of(run.cell("faulty"), "off_heap_growth")["part"], "stacks");
  EXPECT_THAT(run.out, HasSubstr("joined"));
}

TEST(Holdings, StacksOfCoroutinesNameTheCallerThatMapsThem) {
  const Json growth = finding_of(beside_its_fix("coroutines").cell("faulty"), "off_heap_growth");
  EXPECT_EQ(growth["part"], "stacks");
  EXPECT_THAT(growth["sites"].at(0)["frames"].dump(), HasSubstr("coroutines (holdings.c:"));
}

TEST(Holdings, AMemfdThatIsOnlyOpenIsSharedMemory) {
  const Json growth = finding_of(beside_its_fix("memfd").cell("faulty"), "off_heap_growth");
  EXPECT_EQ(growth["part"], "shared");
  EXPECT_THAT(growth["message"].get<std::string>(), HasSubstr("memfd files named frames"));
}

TEST(Holdings, PagesCopiedAfterAForkStopAtOneCopy) {
  const Json growth = finding_of(beside_its_fix("copies", "15s").cell("faulty"), "off_heap_growth");
  EXPECT_EQ(growth["part"], "copy_on_write");
  EXPECT_EQ(growth["seconds_to_limit"], nullptr);
  EXPECT_THAT(growth["message"].get<std::string>(), HasSubstr("They still share"));
  EXPECT_LT(growth["forecast"]["high"].get<double>(), 400 * megabyte);
}

TEST(Holdings, CleanFilePagesAndAFixedSegmentFailNothing) {
  for (const auto& [way, note] :
       {std::pair("file", "Clean pages"), {"segment", "from the start, so that is no finding"}}) {
    const SoakOutcome run = alone(way, "--duration 4s");
    EXPECT_THAT(failing_kinds(run.cell("holdings")), IsEmpty()) << run.out;
    EXPECT_THAT(run.out, HasSubstr(note));
  }
}

TEST(Holdings, ManyMappingsLeaveEnoughSamples) {
  const SoakOutcome run = alone("many_mappings", "--duration 8s");
  EXPECT_THAT(failing_kinds(run.cell("holdings")), ElementsAre("leak")) << run.out;
}

TEST(Holdings, WasteIsAFigureAndANoteThatSuggestsNothingAlreadySet) {
  const SoakOutcome run = alone("waste", "--duration 3s --env MALLOC_MMAP_THRESHOLD_=131072");
  EXPECT_THAT(failing_kinds(run.cell("holdings")), IsEmpty()) << run.out;
  EXPECT_NEAR(run.cell("holdings")["waste_bytes"].get<double>(), 49 * megabyte, 3 * megabyte);
  EXPECT_THAT(run.out, HasSubstr("beyond the"));
  EXPECT_NEAR(run.cell("holdings")["purge_returned_bytes"].get<double>(), 48 * megabyte, 3 * megabyte);
  EXPECT_THAT(run.out, HasSubstr("A purge gave back 4"));
  EXPECT_THAT(run.out, Not(HasSubstr("with MALLOC_MMAP_THRESHOLD_")));
}

TEST(Outlook, AStraightLeakIsForecastAtItsOwnRate) {
  const SoakOutcome run = alone("blocks", "--duration 5s --memory-limit 1GiB");
  const Json leak = finding_of(run.cell("holdings"), "leak");
  const double per_second = leak["growth_bytes_per_hour"].get<double>() / 3600;
  const Json& forecast = leak["forecast"];
  EXPECT_NEAR(forecast["seconds"].get<double>(), 50, 10);
  EXPECT_EQ(forecast["calls"], nullptr);
  EXPECT_LT(forecast["low"], forecast["likely"]);
  EXPECT_GT(forecast["high"], forecast["likely"]);
  EXPECT_LT(forecast["low"], 1.5 * per_second * forecast["seconds"].get<double>());
  EXPECT_GT(forecast["high"], per_second * forecast["seconds"].get<double>() / 1.5);
}

TEST(Outlook, ASmallLeakBesideAFillingCacheIsNoPass) {
  const SoakOutcome run = alone("leak_beside_cache", "--duration 8s");
  EXPECT_THAT(run.status, testing::AnyOf(1, 3)) << run.out;
}

TEST(Outlook, AServersStartRaisesNoLiveFinding) {
  const SoakOutcome run = alone("blocks", "--duration 8s --memory-limit 8GiB");
  EXPECT_THAT(failing_kinds(run.cell("holdings")), ElementsAre("leak"));
  EXPECT_THAT(run.err, Not(HasSubstr(": leak")));
  EXPECT_THAT(alone("blocks", "--duration 10s --memory-limit 200MiB").err, HasSubstr(": leak"));
}

TEST(Outlook, GrowthIsExpectedUpToTheCeilingAndJudgedPastIt) {
  const SoakOutcome below = alone("blocks", "--duration 3s --ceiling 500MiB");
  EXPECT_EQ(below.status, 0) << below.out;
  EXPECT_THAT(below.out, HasSubstr("up to its ceiling of 500 MiB"));
  EXPECT_THAT(failing_kinds(alone("blocks", "--duration 3s --ceiling 4MiB").cell("holdings")),
              ElementsAre("leak"));
}

TEST(Outlook, GrowthDuringWarmUpIsNoEvidence) {
  const SoakOutcome early = alone("blocks", "--duration 2s --warm-up 1m");
  EXPECT_EQ(early.status, 3);
  EXPECT_THAT(early.out, HasSubstr("warm_up has not ended"));
  EXPECT_THAT(failing_kinds(alone("blocks", "--duration 4s --warm-up 1s").cell("holdings")),
              ElementsAre("leak"));
  const SoakOutcome calls = soak("workloads:\n" + scenario("heaps", "leak", 64, "warm_up: 1000000"),
                                 "--allocators glibc --calls 20000");
  EXPECT_EQ(calls.status, 3) << calls.out;
  const SoakOutcome refused = alone("blocks", "--warm-up 100");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("has no calls, so give a time"));
}

TEST(Holdings, AJvmIsJudgedByWhatCollectionsLeave) {
  const SoakOutcome run = soak(
      fmt::format(
          "jobs: 2\nworkloads: [{{name: healthy, command: [{0}]}}, {{name: leaking, command: [{0}, leak]}}]",
          fmt::format("java, -Xms256m, -Xmx256m, -Xmn16m, -XX:+UseSerialGC, -XX:+AlwaysPreTouch, "
                      "-XX:TieredStopAtLevel=1, '{}'",
                      test_program("Handler.java"))),
      "--allocators glibc --duration 20s");
  EXPECT_THAT(failing_kinds(run.cell("healthy")), IsEmpty()) << run.out;
  EXPECT_EQ(finding_of(run.cell("leaking"), "off_heap_growth")["part"], "runtime_heap");
}

TEST(Holdings, PostgresqlIsSampledAndHealthy) {
  const Sandbox folder;
  const SoakOutcome run =
      soak_in(folder, "workloads:\n" + postgresql(folder), "--allocators glibc --duration 20s");
  const Json& cell = run.cell("postgresql");
  EXPECT_THAT(failing_kinds(cell), IsEmpty()) << run.out;
  EXPECT_GT(cell["live_bytes"], megabyte);
  EXPECT_GT(cell["resources"]["processes"]["count"], 5);
  EXPECT_GE(std::stoi(sql(folder, "SELECT count(resident_bytes) FROM samples")), 40);
}

}  // namespace
}  // namespace heapsoak::test
