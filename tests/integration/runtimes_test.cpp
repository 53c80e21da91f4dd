// Language runtimes, judged by their own figures.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "base/text.hpp"
#include "store/run_reader.hpp"
#include "support/running_service.hpp"
#include "support/runtime_programs.hpp"

namespace heapsoak::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string workload(const std::string& name, const Words& command) {
  return fmt::format("  - {{name: {}, command: {}}}\n", name, Json(command).dump());
}

// Null if it has none.
Json finding_about(const Json& cell, const std::string& what) {
  for (const Json& each : failing_findings(cell)) {
    if (each["kind"] == what || each["part"] == what || each["resource"] == what) return each;
  }
  return nullptr;
}

struct Ways {
  std::string file;
  std::map<std::string, std::string> faults;  // and what each is found as
};

void PrintTo(const Ways& ways, std::ostream* out) {
  *out << fs::path(ways.file).extension().string().substr(1);
}

class EachRuntime : public testing::TestWithParam<Ways> {};

TEST_P(EachRuntime, FailsForWhatItKeepsAndNotForItsGarbage) {
  const Sandbox folder;
  std::string config =
      "jobs: 8\nworkloads:\n" + workload("healthy", runtime_program(folder, GetParam().file, {"healthy"}));
  for (const auto& [way, fault] : GetParam().faults)
    config += workload(way, runtime_program(folder, GetParam().file, {way}));
  const SoakOutcome run = soak_in(folder, config, "--allocators glibc --duration 20s");
  EXPECT_THAT(failing_kinds(run.cell("healthy")), IsEmpty()) << run.out;
  EXPECT_GT(run.cell("healthy")["runtime_heap"]["live_bytes"], 100'000);
  for (const auto& [way, fault] : GetParam().faults)
    EXPECT_NE(finding_about(run.cell(way), fault), nullptr) << way << '\n' << run.out;
  for (const auto& log : fs::directory_iterator(folder / "out/logs")) EXPECT_EQ(fs::file_size(log), 0) << log;
}

INSTANTIATE_TEST_SUITE_P(
    Runtimes, EachRuntime,
    testing::Values(Ways{"service.go", {{"objects", "runtime_heap"}, {"goroutines", "goroutines"}}},
                    Ways{"service.cjs",
                         {{"worker", "runtime_heap"}, {"cluster", "runtime_heap"}, {"buffers", "leak"}}},
                    Ways{"service.py", {{"objects", "runtime_heap"}}},
                    Ways{"service.rb", {{"objects", "runtime_heap"}}},
                    Ways{"service.php", {{"objects", "runtime_heap"}}},
                    Ways{"Service.java", {{"objects", "runtime_heap"}, {"classes", "class_metadata"}}}));

TEST(Runtimes, ForcedCollectionsDoNotHideWhatIsNeverClosed) {
  const Sandbox folder;
  const SoakOutcome run = exec_in(folder, "--allocators glibc --duration 20s",
                                  runtime_program(folder, "Service.java", {"unclosed"}));
  EXPECT_THAT(failing_kinds(run.cells().at(0)), Contains("leak")) << run.out;
}

TEST(Runtimes, ForcedCollectionsDoNotHideWhatIsCleanedUpLate) {
  const Sandbox folder;
  const SoakOutcome run = exec_in(folder, "--allocators glibc --duration 20s",
                                  runtime_program(folder, "LateCleaner.java", {"1000"}));
  EXPECT_NE(run.cells().at(0)["verdict"], "pass") << run.out;
}

TEST(Runtimes, NodeIsCollectedWithoutMemoryPressureUnlessItSamplesItsOwnHeap) {
  const Sandbox folder;
  std::string config = "workloads:\n";
  for (const std::string option : {"no-warnings", "heap-prof"}) {
    Words command = runtime_program(folder, "service.cjs", {"healthy"});
    command.insert(command.begin() + 1, {"--trace-gc", "--" + option});
    config += workload(option, command);
  }
  const SoakOutcome run = soak_in(folder, "jobs: 2\n" + config, "--allocators glibc --duration 6s");
  EXPECT_THAT(folder.read("out/logs/no-warnings.glibc.log"), HasSubstr("sampling profiler"));
  EXPECT_THAT(folder.read("out/logs/no-warnings.glibc.log"), Not(HasSubstr("(reduce)")));
  EXPECT_THAT(folder.read("out/logs/heap-prof.glibc.log"), HasSubstr("memory pressure"));
  for (const Json& cell : run.cells()) EXPECT_GT(cell["runtime_heap"]["live_bytes"], 100'000);
}

TEST(Runtimes, RubyStartsUnharmedWhileItIsAsked) {
  const Sandbox folder;
  const fs::path source = source_dir() / "tests/programs/runtimes/napping_start.c";
  ASSERT_EQ(run_program({"cc", "-shared", "-fPIC", "-o", "naps.so", source}, folder.path()).status, 0);
  folder.write("start.sh", R"(for _ in $(seq 10); do
  (LD_PRELOAD="./naps.so:$LD_PRELOAD" ruby --disable-gems -e 'sleep 0.05'; echo $? >>statuses) &
done
wait
)");
  const SoakOutcome run = exec_in(folder, "--allocators glibc --duration 2m", {"sh", "start.sh"});
  EXPECT_EQ(split(trim(folder.read("statuses")), '\n'), Words(10, "0")) << run.out;
}

TEST(Runtimes, WhatIsLiveIsToldFromBatchesStacksAndACollectorThatIsOff) {
  const Sandbox folder;
  std::string config =
      "jobs: 8\nworkloads:\n" + workload("stack", runtime_program(folder, "service.go", {"stack"}));
  for (const char* way : {"batches", "joined", "uncollected"})
    config += workload(way, runtime_program(folder, "awkward.py", {way}));
  const SoakOutcome run = soak_in(folder, config, "--allocators glibc --duration 20s");
  for (const char* way : {"batches", "joined"})
    EXPECT_THAT(failing_kinds(run.cell(way)), IsEmpty()) << run.out;
  // Its garbage alone would be 15 MiB.
  EXPECT_LT(run.cell("joined")["runtime_heap"]["live_bytes"], 6 * megabyte);
  for (const char* way : {"stack", "uncollected"})
    EXPECT_NE(finding_about(run.cell(way), "runtime_heap"), nullptr) << way << run.out;
}

TEST(Runtimes, RubysProfilerLeavesDeadlocksAndRactorsAsTheyAre) {
  const Sandbox folder;
  const SoakOutcome run =
      rerun_in(folder, "explain", "--duration 15s", runtime_program(folder, "awkward.rb"));
  EXPECT_THAT(run.out, HasSubstr("beside a Ractor"));
  EXPECT_THAT(kinds(run.cells().at(0)), Not(Contains("crash")));
  EXPECT_THAT(folder.read("raised"), testing::MatchesRegex("(fatal )+"));
}

TEST(Runtimes, AJvmIsJudgedUnderEveryCollectorAgainstItsOwnLimit) {
  const Sandbox folder;
  std::string config = "jobs: 8\nworkloads:\n";
  const Words collectors{"Serial", "Parallel", "Z", "Shenandoah"};
  for (const std::string& each : collectors) {
    Words command = runtime_program(folder, "Service.java", {"objects"});
    command.insert(command.begin() + 1, "-XX:+Use" + each + "GC");
    config += workload(each, command);
  }
  const SoakOutcome run = soak_in(folder, config, "--allocators glibc --duration 20s");
  for (const std::string& each : collectors) {
    EXPECT_THAT(finding_about(run.cell(each), "runtime_heap").dump(),
                HasSubstr("runtime's own limit of 200 MiB"))
        << each << run.out;
    EXPECT_GT(run.cell(each)["runtime_heap"]["collections"], 0);
  }
}

TEST(Runtimes, WatchReadsWhatGoSaysOfItselfAndNamesTheLineOfItsGoroutines) {
  if (::geteuid() != 0) GTEST_SKIP() << "reading another process needs root";
  const Sandbox folder;
  const Program telling(runtime_program(folder, "service.go", {"tell"}));
  ASSERT_TRUE(eventually([&] { return telling.out().ends_with('\n'); }));
  double live = 0;
  double goroutines = 0;
  std::istringstream(telling.out()) >> live >> goroutines;
  const Json cell = watch_in(Sandbox(), {std::to_string(telling.pid()), "--duration", "2s"}).cells().at(0);
  EXPECT_NEAR(cell["runtime_heap"]["live_bytes"].get<double>(), live, live / 100);
  EXPECT_NEAR(cell["resources"]["goroutines"]["count"].get<double>(), goroutines, goroutines / 50);

  const Program leaking(runtime_program(folder, "service.go", {"goroutines"}));
  const SoakOutcome run = watch_in(Sandbox(), {std::to_string(leaking.pid()), "--duration", "8s"});
  EXPECT_THAT(finding_about(run.cells().at(0), "goroutines")["sites"][0]["frames"].get<Words>(),
              testing::ElementsAre("main.abandon.func1 (service.go:27)",
                                   "the go statement of main.abandon (service.go:26)"))
      << run.out;
}

TEST(Runtimes, WatchTakesTheGarbageOfATunedCollectorForNoLeak) {
  if (::geteuid() != 0) GTEST_SKIP() << "reading another process needs root";
  const RunningService service(
      {"env", "RUBY_GC_MALLOC_LIMIT=2g", "RUBY_GC_MALLOC_LIMIT_MAX=2g", "RUBY_GC_OLDMALLOC_LIMIT=2g",
       "RUBY_GC_OLDMALLOC_LIMIT_MAX=2g", "ruby", "-e",
       "GC.start; puts 'ready'; $stdout.flush; loop { 'x' * 1_000_000; sleep 0.01 }"});
  const SoakOutcome run = watch_in(Sandbox(), {service.id(), "--duration", "8s"});
  EXPECT_EQ(run.status, 3) << run.out;
  EXPECT_THAT(run.cells().at(0)["inconclusive_because"].dump(), HasSubstr("The garbage of Ruby can add 4."));
}

TEST(Runtimes, ACollectorsSettingsAreReadThoughATitleHasOverwrittenThem) {
  if (::geteuid() != 0) GTEST_SKIP() << "reading another process needs root";
  for (const std::string preload : {"LD_PRELOAD=", "LD_PRELOAD=libjemalloc.so.2"}) {
    for (const auto& [runtime, command] :
         {std::pair{"ruby", Words{"env", preload, "RUBY_GC_MALLOC_LIMIT=384m", "ruby", "-e",
                                  "$0 = 'x' * 99999; puts 'ready'; $stdout.flush; sleep"}},
          {"node", Words{"env", preload, "node", "--max-semi-space-size=128", "-e",
                         "process.title = 'x'; console.log('ready'); setInterval(() => {}, 1000)"}}}) {
      const RunningService service(command);
      const Sandbox folder;
      const SoakOutcome run = watch_in(folder, {service.id(), "--duration", "1s"});
      EXPECT_EQ(read_run(folder.path() / "out").processes.front().state.program.value().tuned_garbage_bytes,
                (std::map<std::string, std::int64_t>{{runtime, 384 * mib}}))
          << preload << run.out;
    }
  }
}

TEST(Runtimes, AVersionOfGoThatIsNotKnownIsJudgedByItsSize) {
  const Sandbox folder;
  const Words command = runtime_program(folder, "service.go", {"objects"});
  ASSERT_EQ(run_program({"sed", "-i", R"(s/go1\.[12][0-9]\./go1.99./g)", command.front()}).status, 0);
  const SoakOutcome run = exec_in(folder, "--allocators glibc --duration 3s", command);
  EXPECT_EQ(run.cells().at(0)["runtime_heap"], nullptr);
  EXPECT_THAT(run.cells().at(0)["notes"].dump(),
              HasSubstr("judged by its resident size, with its garbage, since heapsoak knows Go 1.19"));
}

TEST(Runtimes, ASoakSetsNoneOfTheirVariables) {
  const Sandbox folder;
  exec_in(folder, "--allocators glibc --duration 5s",
          {"sh", "-c", "node -p 'Object.keys(process.env).sort().join()' > soaked"});
  run_program(
      {"sh", "-c", "HEAPSOAK_PROBE= LD_PRELOAD= node -p 'Object.keys(process.env).sort().join()' > bare"},
      folder.path());
  EXPECT_EQ(folder.read("soaked"), folder.read("bare"));
}

struct Culprit {
  std::string file, way, frame, holder;
};

void PrintTo(const Culprit& culprit, std::ostream* out) {
  *out << fs::path(culprit.file).extension().string().substr(1) << '_' << culprit.way;
}

class EachCulprit : public testing::TestWithParam<Culprit> {};

TEST_P(EachCulprit, IsNamedFirstWithItsHolderAndNoKey) {
  const Sandbox folder;
  const Culprit& culprit = GetParam();
  const SoakOutcome run =
      rerun_in(folder, "explain", "--duration 30s", runtime_program(folder, culprit.file, {culprit.way}));
  const Json& explanation = run.report["explanations"][0];
  EXPECT_THAT(explanation["message"].get<std::string>(), HasSubstr(culprit.frame)) << run.out;
  EXPECT_THAT(explanation["leaks"][0]["held_by"].dump(), HasSubstr(culprit.holder)) << run.out;
  EXPECT_THAT(run.report.dump(), Not(testing::ContainsRegex("token-|zz_key")));
  EXPECT_THAT(kinds(run.cells().at(0)), Not(Contains("crash")));
}

INSTANTIATE_TEST_SUITE_P(
    Runtimes, EachCulprit,
    testing::Values(Culprit{"service.go", "objects", "main.remember (service.go:20)", "null"},
                    Culprit{"strings.go", "cgo", "main.handOver (strings.go:13)", "null"},
                    Culprit{"service.cjs", "worker", "remember (service.cjs:10)", "`state.byRequest`"},
                    Culprit{"service.cjs", "buffers", "keepSlice (service.cjs:14)", "`state.byRequest`"},
                    Culprit{"service.py", "objects", "remember (service.py:19)", "`METRICS.by_request`"},
                    Culprit{"awkward.cjs", "keys", "record (awkward.cjs:5)", "`tenants[…].events`"},
                    Culprit{"awkward.py", "keys", "work (awkward.py:18)", "`tenants[…]`"},
                    Culprit{"service.py", "native", "_ctypes", "null"},
                    Culprit{"service.rb", "objects", "service.rb:8", "`Registry::KNOWN`"},
                    Culprit{"service.php", "objects", "service.php:14", "`$audit->entries`"},
                    Culprit{"service.php", "extension", "service.php:17", "null"},
                    Culprit{"Service.java", "buffers", "Service.keepBuffer (Service.java:20)", ""},
                    Culprit{"Service.java", "classes", "(Service.java:", "`Service.KEPT`"}));

}  // namespace
}  // namespace heapsoak::test
