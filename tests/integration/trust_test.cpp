// Failures that must not pass, though the cell's own process comes through.
#include <gmock/gmock.h>

#include "base/error.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

SoakOutcome soak_ageing(const std::string& name, long n, const std::string& flags,
                        const std::string& head = "", const std::string& more = "") {
  return soak(head + "workloads:\n" + scenario("ageing", name, n, more), flags);
}

TEST(Twin, ItsCrashIsAFindingOfEveryCell) {
  const SoakOutcome run = soak_ageing("free-twice", 100, "--calls 200 --allocators tcmalloc --checks budget");
  EXPECT_EQ(run.status, 1) << run.out;
  const Json& cell = run.cell("free-twice", "tcmalloc");
  ASSERT_THAT(kinds(cell), ElementsAre("crash"));
  EXPECT_EQ(cell["calls"], 200);
  EXPECT_EQ(cell["findings"][0]["signal"], "SIGABRT");
  EXPECT_THAT(cell["findings"][0]["message"], AllOf(HasSubstr("counting twin"), HasSubstr("call 100")));
}

TEST(Twin, ItsHangIsAFinding) {
  const SoakOutcome run =
      soak_ageing("hang-in-twin", 50, "--calls 100 --allocators glibc --checks budget", "call_timeout: 1s\n");
  EXPECT_THAT(kinds(run.cell("hang-in-twin")), ElementsAre("hang")) << run.out;
}

TEST(Twin, ItsFailedCallIsAFinding) {
  const SoakOutcome run = soak_ageing("fail-in-twin", 50, "--calls 100 --allocators glibc --checks budget");
  EXPECT_THAT(kinds(run.cell("fail-in-twin")), ElementsAre("error")) << run.out;
}

TEST(YoungCopy, ItsCrashIsAFinding) {
  const SoakOutcome run = soak_ageing("crash-if-young", 5000, "--calls 10000 --allocators glibc");
  const Json& cell = run.cell("crash-if-young");
  ASSERT_THAT(kinds(cell), ElementsAre("crash")) << run.out;
  EXPECT_THAT(cell["findings"][0]["message"], HasSubstr("young copy"));
}

TEST(LastingStep, IsASlowdownThatFurtherTurnsHaveProved) {
  const SoakOutcome run = soak_ageing("step", 15000, "--calls 30000 --allocators glibc");
  const Json& cell = run.cell("step");
  ASSERT_THAT(kinds(cell), ElementsAre("slowdown")) << run.out;
  EXPECT_THAT(cell["findings"][0]["message"], HasSubstr("further turns"));
  EXPECT_NEAR(cell["findings"][0]["slowdown_factor"].get<double>(), 3, 0.5);
  EXPECT_EQ(cell["calls"], 30000);
  EXPECT_EQ(cell["counted_calls"], 30000);
}

TEST(LastingStep, ThatDoublesIsOne) {
  const SoakOutcome run = soak_ageing("doubling-step", 15000, "--calls 30000 --allocators glibc");
  EXPECT_THAT(kinds(run.cell("doubling-step")), ElementsAre("slowdown")) << run.out;
}

TEST(SomeCalls, ThatGetSlowerAreASlowdownHoweverFewTheyAre) {
  for (const auto& [name, calls] : {std::pair{"rare-work-climbs", 150000}, {"rare-wait", 40000}}) {
    const SoakOutcome run = soak_ageing(name, calls, fmt::format("--calls {} --allocators glibc", calls));
    ASSERT_THAT(kinds(run.cell(name)), ElementsAre("slowdown")) << run.out;
    EXPECT_THAT(run.cell(name)["findings"][0]["message"], HasSubstr("the mean has risen"));
  }
}

TEST(SomeCalls, ThatAreAlwaysOrOnceSlowOrFaultPagesInAgainAreNone) {
  for (const auto& [name, n] : {std::pair{"sweep", 10}, {"one-long-call", 14000}, {"refault", 9000}}) {
    const SoakOutcome run = soak_ageing(name, n, "--calls 15000 --allocators glibc");
    EXPECT_EQ(run.status, 0) << run.out;
  }
}

TEST(LastingStep, IsTestedWithCallsThatAreInNoFigure) {
  const SoakOutcome run = soak_ageing("step-and-leak", 15000, "--calls 30000 --allocators glibc");
  const Json& cell = run.cell("step-and-leak");
  ASSERT_THAT(run.out, HasSubstr("further turns"));
  EXPECT_EQ(cell["resident_history"].back()["calls"], 30000);
  EXPECT_EQ(cell["resident_bytes"], cell["resident_history"].back()["resident_bytes"]);
  EXPECT_LT(cell["peak_resident_bytes"].get<double>(), cell["resident_bytes"].get<double>() + 1e6);
}

TEST(LastingStep, IsFoundInAPacedCell) {
  const SoakOutcome run = soak_ageing("step", 3000, "--calls 6000 --allocators glibc", "", "rate: 1000");
  EXPECT_THAT(kinds(run.cell("step")), ElementsAre("slowdown")) << run.out;
}

TEST(LastingStep, ThatIsSmallOrOverIsNoSlowdown) {
  for (const auto& [name, calls] : {std::pair{"small-step", 15000}, {"recover", 30000}}) {
    const SoakOutcome run = soak_ageing(name, calls, "--calls 30000 --allocators glibc");
    EXPECT_EQ(run.status, 0) << run.out;
  }
}

TEST(LastingStep, ThatAWarmCopyMakesTooIsTheMachines) {
  const SoakOutcome run = soak_ageing("crowded", 15000, "--calls 30000 --allocators glibc");
  EXPECT_EQ(run.status, 0) << run.out;
  EXPECT_THAT(run.cell("crowded")["notes"].dump(), HasSubstr("Beside a process that had warmed up"));
}

TEST(LastingStep, WithinTheFirstMillisecondsOfWorkIsWarmUp) {
  const SoakOutcome run = soak_ageing("settle", 8000, "--calls 16000 --allocators glibc");
  EXPECT_EQ(run.status, 0) << run.out;
  EXPECT_THAT(run.cell("settle")["notes"].dump(), HasSubstr("too little work"));
}

const Words curl_load{"--load", "sh -c 'while curl -s http://127.0.0.1:{port}/; do :; done; exit 1'"};

SoakOutcome soak_prefork(const std::string& how, const std::string& duration = "3s") {
  return exec("--allocators glibc --duration " + duration, {test_program("prefork"), "{port}", how},
              curl_load);
}

TEST(Workers, ThatCrashAndAreReplacedAreACrash) {
  for (const auto& [how, signal] : {std::pair{"segv", "SIGSEGV"}, {"abort", "SIGABRT"}}) {
    const SoakOutcome run = soak_prefork(how);
    EXPECT_EQ(run.status, 1) << run.out;
    const Json& cell = run.cell("prefork");
    ASSERT_THAT(kinds(cell), ElementsAre("crash")) << run.out;
    EXPECT_EQ(cell["findings"][0]["signal"], signal);
    // The last may have been stopped before it crashed, and the master is no worker.
    EXPECT_NEAR(cell["program"]["worker_crashes"].get<double>(),
                cell["program"]["processes_seen"].get<double>() - 2, 1);
  }
}

TEST(Workers, ThatAreRecycledOrToldToStopAreNoFinding) {
  for (const char* how : {"recycle", "told"}) {
    const SoakOutcome run = soak_prefork(how);
    EXPECT_THAT(kinds(run.cell("prefork")), IsEmpty()) << run.out;
    EXPECT_GT(run.cell("prefork")["program"]["processes_seen"], 2);
    EXPECT_THAT(run.out, Not(HasSubstr("no work")));
  }
}

TEST(Deadlock, IsNoPass) {
  for (const char* how : {"deadlock", "ticking"}) {
    const SoakOutcome run = soak_prefork(how, "6s");
    EXPECT_EQ(run.status, 3) << run.out;
    EXPECT_THAT(run.out, HasSubstr("has done no work for its load"));
  }
}

TEST(Deadlock, IsAHangAfterTheCallTimeout) {
  const SoakOutcome run =
      soak(fmt::format("call_timeout: 2s\nworkloads:\n  - name: server\n    command: {} {{port}} ticking\n"
                       "    load: {}\n",
                       test_program("prefork"), curl_load[1]),
           "--allocators glibc --duration 60s");
  EXPECT_THAT(kinds(run.cell("server")), ElementsAre("hang")) << run.out;
}

TEST(EarlyExit, IsInTheVerdictsLineIfADurationWasGiven) {
  const Words job{"sleep", "0.2"};
  EXPECT_THAT(
      exec("--allocators glibc --duration 1h", job).out,
      testing::ContainsRegex("Verdict: [^\n]*; sleep exited early, after [^\n]* of its (60.0 min|1.00 h)"));
  EXPECT_THAT(exec("--allocators glibc", job).out, Not(HasSubstr("exited early")));
}

}  // namespace
}  // namespace heapsoak::test
