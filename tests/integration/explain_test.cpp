#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>

#include "base/text.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

struct Explained : SoakOutcome {
  const Json& explanation() const {
    if (report.is_null()) throw std::runtime_error(err);
    return report.at("explanations").at(0);
  }
  const Json& first(const char* list) const {
    if (explanation().at(list).empty()) throw std::runtime_error(fmt::format("no {} in: {}", list, out));
    return explanation().at(list).at(0);
  }
};

Explained explain(const std::string& flags, const Words& command) {
  return {rerun_in(Sandbox(), "explain", flags, command)};
}

Explained explain_config(const std::string& config, const std::string& flags) {
  const Sandbox folder;
  folder.write("soak.yaml", config);
  return {rerun_in(folder, "explain", "soak.yaml " + flags)};
}

std::string frame(const Json& site, std::size_t depth) { return site.at("frames").at(depth); }
std::string holder(const Json& leak) { return leak["held_by"].is_null() ? "" : leak["held_by"]; }

class PlantedPin : public testing::TestWithParam<const char*> {};

TEST_P(PlantedPin, IsFirstAndConfirmedBehindItsWrapper) {
  const Explained run = explain("--duration 8s", {test_program("pins"), GetParam()});
  const Json& pin = run.first("pins");
  EXPECT_THAT(frame(pin, 0), StartsWith("wrapper (pins.c:"));
  EXPECT_THAT(frame(pin, 1), StartsWith("planted"));
  EXPECT_EQ(pin["confirmed"], true) << run.out;
  EXPECT_GT(pin["saved_bytes"], 30 * megabyte);
  EXPECT_GT(pin["pinned_bytes"], 50 * megabyte);
  EXPECT_THAT(frame(run.first("holes"), 1), StartsWith("passing"));
  EXPECT_THAT(run.explanation()["pins"].dump(), Not(HasSubstr("decoy")));
  // The census's own tables are no part of it.
  EXPECT_NEAR(run.explanation()["waste_bytes"].get<double>(), run.cell("pins")["waste_bytes"].get<double>(),
              2 * megabyte);
  EXPECT_GT(run.explanation()["purgeable_bytes"], 30 * megabyte);
  EXPECT_THAT(run.explanation()["leaks"], IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Explain, PlantedPin, testing::Values("between", "among", "above", "arenas"));

TEST(Explain, APinThatIsLargerThanWhatItPinsIsConfirmed) {
  const Explained run = explain("--duration 8s", {test_program("pins"), "large"});
  const Json& pin = run.first("pins");
  EXPECT_EQ(pin["confirmed"], true) << run.out;
  EXPECT_LT(2 * pin["saved_bytes"].get<double>(), pin["live_bytes"].get<double>());
}

TEST(Explain, AnAllocatorThatKeepsTheMemoryAnywayConfirmsNobody) {
  const Explained run = explain("--duration 8s --allocators tcmalloc", {test_program("pins"), "above"});
  EXPECT_THAT(run.explanation()["pins"].dump(), Not(HasSubstr(R"("confirmed":true)")));
  EXPECT_THAT(run.out, AllOf(HasSubstr("tcmalloc would keep"), HasSubstr("heapsoak tune --from tcmalloc")));
}

TEST(Explain, APatternsSiteIsItsPoolAndReportSaysTheSame) {
  const Sandbox folder;
  folder.write("soak.yaml", R"(
calls: 100
workloads:
  - name: spike
    pattern:
      pools:
        rows: {count: 50_000, size: 1KiB, prefill: false}
        summary: {count: 1, size: 2KiB, prefill: false}
      phases:
        - once: true
          steps: [fill: rows, alloc: summary, {free: rows, pick: all}]
        - steps: {idle: 2ms}
)");
  const Explained run{rerun_in(folder, "explain", "soak.yaml --duration 1m")};
  EXPECT_EQ(frame(run.first("pins"), 0), "summary (pool)");
  EXPECT_EQ(run.first("pins")["confirmed"], true) << run.out;
  EXPECT_EQ(frame(run.first("holes"), 0), "rows (pool)");
  const std::string first = folder.read("out/report.json");
  EXPECT_EQ(heapsoak_in(folder, "report out").out, run.out);
  EXPECT_EQ(folder.read("out/report.json"), first);
}

TEST(Explain, AForgottenFreeIsLostUnderEveryAllocator) {
  for (const std::string& allocator : every_allocator) {
    const Explained run =
        explain("--duration 1m --allocators " + allocator, {test_program("losses"), "forgotten", "1000"});
    const Json& leak = run.first("leaks");
    EXPECT_THAT(frame(leak, 1), StartsWith("forget (losses.c:")) << allocator;
    EXPECT_EQ(leak["live_bytes"], 96'000) << allocator;
    EXPECT_NEAR(leak["lost_bytes"].get<double>(), 96'000, 4000) << allocator;
    EXPECT_EQ(leak["held_by"], nullptr) << allocator;
  }
}

TEST(Explain, TellsWhatHoldsTheRest) {
  for (const auto& [way, holds, is_lost] :
       {std::tuple("global", "the global `registry`, through blocks from wrapper", false),
        {"thread", "the stack of thread", false},
        {"mapped", "memory that the program has mapped", false},  // and a thread points there too
        {"tree", "lost blocks from", true},
        {"cycle", "a cycle of blocks from", true}}) {
    const Explained run = explain("--duration 3s", {test_program("losses"), way});
    const Json& leak = run.first("leaks");
    EXPECT_THAT(frame(leak, 1), StartsWith("add_payload")) << run.out;
    EXPECT_THAT(holder(leak), StartsWith(holds)) << run.out;
    EXPECT_NEAR(leak["lost_bytes"].get<double>() / leak["live_bytes"].get<double>(), is_lost ? 1 : 0, 0.03)
        << run.out;
    EXPECT_THAT(run.explanation()["leaks"].dump(), Not(HasSubstr("busy")));
  }
}

TEST(Explain, FollowsAForkAndFailsOnWhatIsLost) {
  const Explained run =
      explain("--duration 3s", {"sh", "-c", fmt::format("env -i '{}' forked; true", test_program("losses"))});
  EXPECT_EQ(run.status, 1) << run.out;
  EXPECT_THAT(frame(run.first("leaks"), 1), StartsWith("forget"));
}

TEST(Explain, AHealthyProgramHasNothingToBlame) {
  const Explained run = explain("--duration 4s", {test_program("losses"), "nothing"});
  EXPECT_NE(run.status, 1) << run.out;
  EXPECT_THAT(run.explanation()["leaks"], IsEmpty());
  EXPECT_THAT(run.explanation()["pins"], IsEmpty());
  EXPECT_EQ(run.explanation()["lost_bytes"], 0);
  EXPECT_THAT(run.out, HasSubstr("nothing to blame"));
}

TEST(Explain, NamesATinyLeakOfAModuleOnSeveralThreads) {
  const Explained run =
      explain_config("workloads:\n" + scenario("heaps", "tiny-leak", 1000, "threads: 2"), "--calls 400000");
  EXPECT_EQ(run.status, 1) << run.out;
  EXPECT_THAT(run.first("leaks")["frames"].dump(), HasSubstr("tiny_leak (heaps.c:"));
  EXPECT_NEAR(run.first("leaks")["lost_bytes"].get<double>(), 400 * 24, 30 * 24);
}

TEST(Explain, NamesTheLineOfPythonInAForkedWorkerAndKeepsItsSiteCustomization) {
  const Sandbox folder;
  folder.write("own/sitecustomize.py",
               "import os\nopen(f'ran-{\"HEAPSOAK_PROFILE_FOLDER\" in os.environ}', 'w').close()\n");
  const Explained run{rerun_in(folder, "explain", "--duration 15s --env PYTHONPATH=own",
                               {"python3", "-B", test_program("planted.py"), "forked"})};
  EXPECT_EQ(frame(run.first("leaks"), 0), "leak_entries (planted.py:20)") << run.out;
  EXPECT_EQ(run.first("leaks")["lost_bytes"], nullptr);
  EXPECT_TRUE(fs::exists(folder / "ran-True"));
}

TEST(Explain, PassesOverTheLinesOfAnInterpreterThatWasBuiltFromSource) {
  const Sandbox folder;
  folder.write("objects.c", R"(#include <stdlib.h>
    static void* new_keys(void) { return malloc(1000); }
    void* PyDict_New(void) { return new_keys(); })");
  folder.write("extension.c", R"(#include <unistd.h>
    void* PyDict_New(void);
    static void forget(void) { PyDict_New(); }
    int main(void) { for (;; usleep(1000)) forget(); })");
  compile_library(folder, {"-g", "-o", "libpython3.13.so.1.0", "objects.c"});
  ASSERT_EQ(run_program({"cc", "-g", "extension.c", folder / "libpython3.13.so.1.0"}, folder.path()).status,
            0);
  const Explained run{rerun_in(folder, "explain", "--duration 6s", {"./a.out"})};
  EXPECT_EQ(frame(run.first("leaks"), 0), "new_keys (libpython3.13.so.1.0/objects.c:2)");
  EXPECT_THAT(run.out.substr(0, run.out.find("Where memory grows")), HasSubstr("forget (extension.c:3)"))
      << run.out;
}

TEST(Explain, NamesTheFunctionOfNode) {
  EXPECT_THAT(
      frame(explain("--duration 12s", {"node", test_program("planted.cjs"), "listeners"}).first("leaks"), 0),
      StartsWith("leakListeners (planted.cjs:"));
}

TEST(Explain, NamesTheMethodOfJavaAndItsField) {
  const Sandbox folder;
  ASSERT_EQ(run_program({"javac", "-d", ".", test_program("Planted.java")}, folder.path()).status, 0);
  const Explained run{
      rerun_in(folder, "explain", "--duration 25s",
               {"java", "-Xmx256m", "-XX:TieredStopAtLevel=1", "-cp", ".", "Planted", "entries"})};
  EXPECT_EQ(frame(run.first("leaks"), 0), "Planted.leakEntries (Planted.java:18)") << run.out;
  EXPECT_EQ(holder(run.first("leaks")), "the static field `Planted.entries`");
}

TEST(Explain, FailsOnAJavaHeapThatRisesOnlyAfterTheSoak) {
  const Sandbox folder;
  folder.write("Late.java", R"(class Late {
    static final java.util.List<byte[]> kept = new java.util.ArrayList<>();
    public static void main(String[] words) throws Exception {
      boolean leaks = !new java.io.File("started").createNewFile();
      for (long start = System.nanoTime(); ; Thread.sleep(5))
        while (leaks && kept.size() < (System.nanoTime() - start) / 1000000) kept.add(new byte[1000]);
    }
  })");
  ASSERT_EQ(run_program({"javac", "Late.java"}, folder.path()).status, 0);
  const Explained run{rerun_in(folder, "explain", "--duration 21s", {"java", "-Xmx256m", "Late"})};
  EXPECT_EQ(run.status, 1) << run.out;
  EXPECT_THAT(run.cell("java")["findings"].dump(), HasSubstr("after each forced collection"));
}

TEST(Explain, SaysWhyItCannotLook) {
  EXPECT_THAT(explain("--duration 6s", {"/usr/bin/python3", "-E", "-c", "import time; time.sleep(60)"}).out,
              HasSubstr("started without -E"));
  const Explained fixed = explain("--duration 2s", {test_program("behaviours_static"), "idle"});
  EXPECT_THAT(fixed.out, HasSubstr("No census can be taken"));
  EXPECT_EQ(fixed.explanation()["waste_bytes"], nullptr);
}

TEST(Explain, AnInterruptionIsNoPass) {
  const Sandbox folder;
  Program program(heapsoak_command({"explain", "--out", "out", "--duration", "9s", "--",
                                    test_program("losses"), "nothing"}),
                  folder.path());
  ASSERT_TRUE(eventually([&] { return program.err().find("taking a census") != std::string::npos; }));
  const Explained run{with_report(program.stop(SIGINT), folder)};
  EXPECT_EQ(run.status, 3);
  EXPECT_EQ(run.explanation()["interrupted"], true);
}

TEST(Explain, ALeakEndsWithItsCommand) {
  const Sandbox folder;
  const SoakOutcome found =
      soak_in(folder, "workloads:\n" + scenario("heaps", "leak", 64), "--allocators jemalloc --calls 50000");
  const std::string advice = found.cell("leak", "jemalloc")["findings"].at(0)["advice"];
  const std::string line = advice.substr(advice.find("heapsoak explain ") + 9);
  const SoakOutcome again = heapsoak_in(folder, line + " --calls 50000");
  EXPECT_EQ(again.report.at("explanations").at(0)["allocator"], "jemalloc");
  EXPECT_THAT(again.out, HasSubstr("is lost"));
}

}  // namespace
}  // namespace heapsoak::test
