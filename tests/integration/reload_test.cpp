// What SIGHUP does to a daemon, and `reload_every`.
#include <gmock/gmock.h>

#include <csignal>

#include "base/error.hpp"
#include "support/soak.hpp"
#include "support/wasm.hpp"

namespace heapsoak::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;

// Overwrites m.so in place, as a careless build does.
void build_module(const Sandbox& folder, const std::string& call, const std::string& more = "") {
  folder.write("m.c", fmt::format("#include <stdlib.h>\n#include <string.h>\n{}\n"
                                  "int heapsoak_call(void) {{ {}; return 0; }}\n",
                                  more, call));
  compile_library(folder, {"m.c", "-g", "-o", "new.so"});
  folder.write("m.so", folder.read("new.so"));
}

auto module_that(const std::string& call) {
  return [call](const Sandbox& folder) { build_module(folder, call); };
}

std::string built_config(const std::string& more) {
  return fmt::format("workloads:\n  - {{name: m, module: m.so, {}}}\n", more);
}

const std::string one_allocation = "free(malloc(100))";
const std::string three_allocations = "for (int i = 0; i < 3; ++i) free(malloc(100))";

TEST(HotReload, SwapsEveryWorkerAndTheTwinInPlace) {
  for (const char* more : {"threads: 2", "rate: 2000", "schedule: free"}) {
    LiveSoak live("serve", built_config(fmt::format("{}, budget: {{allocations_per_call: 2}}", more)),
                  "--allocators glibc,jemalloc", module_that(three_allocations));
    ASSERT_TRUE(eventually([&] { return live.has_finding("budget", "m", "jemalloc"); })) << more;
    const auto workers = live.workers();
    const std::optional<double> calls = live.value("calls_total", "m");
    build_module(live.folder(), one_allocation);
    ASSERT_TRUE(live.reload());
    for (const char* allocator : {"glibc", "jemalloc"}) {
      ASSERT_TRUE(eventually([&] { return live.cell("m", allocator)["allocations_per_call"] == 1; })) << more;
      EXPECT_FALSE(live.has_finding("budget", "m", allocator)) << more;
      EXPECT_EQ(live.value("module_reloads_total", "m", allocator), 1) << more;
    }
    EXPECT_GE(live.value("calls_total", "m"), calls) << more;
    EXPECT_EQ(live.workers(), workers) << more;
    const SoakOutcome stopped = live.stop(SIGTERM);
    EXPECT_EQ(stopped.cell("m")["allocations_per_call"], 1) << more;
    EXPECT_EQ(stopped.cell("m")["failed_calls"], 0) << more;
    EXPECT_THAT(live.folder().read("out/report.html"), HasSubstr(R"("newBuild":true)"));
  }
}

TEST(HotReload, OfAFixResolvesALeakAndKeepsTheHeap) {
  LiveSoak live("serve", built_config("rate: 4000"), "--allocators glibc",
                module_that("memset(malloc(1000), 1, 1000)"));
  ASSERT_TRUE(eventually([&] { return live.has_finding("leak", "m"); }));
  const std::optional<double> resident = live.value("resident_bytes", "m");
  build_module(live.folder(), one_allocation);
  ASSERT_TRUE(live.reload());
  ASSERT_TRUE(eventually([&] { return live.cell("m")["verdict"] == "pass"; })) << live.cell("m");
  EXPECT_GT(live.value("resident_bytes", "m"), *resident - 100'000);

  build_module(live.folder(), "lose()", "void lose(void) { memset(malloc(3000), 1, 3000); }");
  ASSERT_TRUE(live.reload());
  EXPECT_TRUE(eventually([&] {
    return live.cell("m").value("/findings/0/sites"_json_pointer, Json()).dump().find("lose (m.c:3)") !=
           std::string::npos;
  })) << live.cell("m")["findings"];
}

TEST(HotReload, OfABrokenBuildLeavesTheOldOneAndReloadsTheRest) {
  LiveSoak live("serve", built_config("rate: 1000"), "--allocators glibc", module_that(one_allocation));
  const Sandbox& folder = live.folder();
  const pid_t worker = live.workers().at("m/glibc/timed");
  const std::string refused = R"(heapsoak_build_refused{workload="m"})";
  folder.write("soak.yaml", built_config("rate: 1000") + scenario("calls", "allocate", 1, "rate: 10"));
  const std::vector<std::pair<std::function<void()>, std::string>> faults{
      {[&] { fs::resize_file(folder / "m.so", 3000); }, "cut short"},
      {[&] { fs::remove(folder / "m.so"); }, "m.so"},
      {[&] { build_module(folder, "missing()", "void missing(void);"); }, "undefined symbol: missing"},
      {[&] { build_module(folder, "", "int heapsoak_init(void) { return 9; }"); },
       "heapsoak_init returned 9"},
      {[&] { build_module(folder, "", "__attribute__((constructor)) void early(void) { abort(); }"); },
       "SIGABRT"}};
  for (const auto& [break_it, cause] : faults) {
    break_it();
    EXPECT_TRUE(live.reload()) << cause;
    EXPECT_EQ(series_value(live.metrics(), refused), 1) << cause;
    EXPECT_THAT(live.cell("m")["notes"].dump(), HasSubstr(cause));
  }
  EXPECT_EQ(live.workers().at("m/glibc/timed"), worker);
  EXPECT_EQ(live.value("module_reloads_total", "m"), 0);
  EXPECT_TRUE(eventually([&] { return live.value("calls_total", "allocate") > 0; }));
  // Even a restart gets the build that was accepted.
  ::kill(worker, SIGKILL);
  EXPECT_TRUE(eventually([&] {
    const Json cell = live.cell("m");
    return cell["restarts"] == 1 && cell["allocations_per_call"] == 1;
  }));
  build_module(folder, three_allocations);
  EXPECT_TRUE(live.reload());
  EXPECT_EQ(series_value(live.metrics(), refused), 0);
  EXPECT_TRUE(eventually([&] { return live.cell("m")["allocations_per_call"] == 3; }));
  EXPECT_FALSE(live.has_finding("crash", "m"));
}

TEST(ReloadEvery, CountsOnlyTheCallsAndLosesNone) {
  const SoakOutcome run = soak(
      calls_config("allocate", 3, "reload_every: 10, threads: 2") +
          "  - {name: cache, builtin: cache, params: {entries: 100, operations: 10}, reload_every: 50}\n",
      "--calls 20000 --allocators glibc,mimalloc");
  for (const char* allocator : {"glibc", "mimalloc"}) {
    const Json& cell = run.cell("allocate", allocator);
    EXPECT_EQ(cell["reloads"]["done"], 1999);
    EXPECT_EQ(cell["allocations"], 60000);
    EXPECT_EQ(cell["frees"], 60000);
    EXPECT_THAT(kinds(cell), IsEmpty()) << run.out;
    EXPECT_THAT(kinds(run.cell("cache", allocator)), IsEmpty()) << run.out;
  }
}

TEST(ReloadEvery, FindsWhatASetUpLeaks) {
  const SoakOutcome run =
      soak(calls_config("keep-a-mebibyte", 0, "reload_every: 10"), "--calls 1000 --allocators glibc");
  EXPECT_THAT(kinds(run.cell("keep-a-mebibyte")), testing::Contains("leak")) << run.out;
}

TEST(ReloadEvery, TakesATime) {
  const LiveSoak live("serve",
                      calls_config("allocate", 1, "reload_every: 5ms") +
                          scenario("calls", "busy", 10, "reload_every: 1s") +
                          scenario("calls", "by-seed", 0, "reload_every: 100ms, rate: 100"),
                      "--allocators glibc");
  for (const auto& [name, interval] : {std::pair{"allocate", 0.005}, {"busy", 1}, {"by-seed", 0.1}}) {
    const std::string workload = name;
    ASSERT_TRUE(eventually([&] { return live.value("module_reloads_total", workload) >= 2; })) << name;
    const double reloads = live.value("module_reloads_total", workload).value();
    EXPECT_LE(reloads, 10 * live.value("cell_age_seconds", workload).value() / interval) << name;
  }
}

TEST(ReloadEvery, ReportsAModuleThatCannotBeUnloaded) {
  const SoakOutcome run = soak(module_config("unique_symbol", "reload_every: 1"),
                               "--checks budget --calls 50 --allocators glibc");
  const Json& cell = run.cell("unique_symbol");
  EXPECT_EQ(cell["calls"], 50);
  EXPECT_GE(cell["reloads"]["not_unloaded"], 1);
  EXPECT_THAT(run.out, HasSubstr("-fno-gnu-unique"));
}

TEST(ConfigReload, TouchesOnlyTheCellsThatChange) {
  const std::string kept = scenario("calls", "allocate", 1) +
                           "  - {name: pattern, rate: 100, pattern: {pools: {a: {count: 9, size: 8..99}}, "
                           "steps: [{replace: a}]}}\n"
                           "  - {name: sleep, command: sleep 600}\n" +
                           wasm_scenario("grow", 3, {"plain", "counting"}, "rate: 50");
  LiveSoak live("serve", "allocators: [glibc]\nworkloads:\n" + kept + scenario("calls", "busy", 10) +
                             scenario("calls", "burst", 1, "rate: 100"));
  std::map<std::string, pid_t> before = live.workers();
  const std::optional<double> calls = live.value("calls_total", "allocate");
  live.folder().write("soak.yaml", "allocators: [glibc, jemalloc]\nmemory_limit: 333MiB\nworkloads:\n" +
                                       scenario("calls", "by-seed") +
                                       scenario("calls", "burst", 2, "rate: 100") + kept);
  ASSERT_TRUE(live.reload());
  EXPECT_THAT(live.metrics(), testing::Not(HasSubstr("workload=\"busy\"")));
  EXPECT_GE(live.value("calls_total", "allocate"), calls);
  EXPECT_EQ(live.value("memory_limit_bytes", "allocate"), 333 * mib);
  EXPECT_TRUE(eventually([&] {
    std::map<std::string, pid_t> now = live.workers();
    return !now.contains("busy/glibc/timed") && !now.contains("busy/glibc/twin") &&
           now["burst/glibc/timed"] != before["burst/glibc/timed"] &&
           live.value("calls_total", "by-seed") > 0 &&
           live.cell("allocate", "jemalloc")["allocations_per_call"] == 1;
  }));
  std::erase_if(before, [](const auto& entry) {
    return entry.first.starts_with("bu") || entry.first.ends_with("/twin");
  });
  EXPECT_EQ(before.size(), 4);
  EXPECT_THAT(live.workers(), testing::IsSupersetOf(before));
  const SoakOutcome stopped = live.stop(SIGTERM);
  EXPECT_EQ(stopped.cells().size(), 11);
  EXPECT_THAT(sql(live.folder(), "SELECT config FROM starts"), HasSubstr("333MiB"));
}

TEST(ConfigReload, ChangesHowACellIsJudgedWithoutARestart) {
  LiveSoak live("serve", calls_config("allocate", 3, "rate: 500"), "--allocators glibc");
  const auto workers = live.workers();
  live.folder().write("soak.yaml",
                      calls_config("allocate", 3, "rate: 500, budget: {allocations_per_call: 2}"));
  ASSERT_TRUE(live.reload());
  EXPECT_TRUE(eventually([&] { return live.has_finding("budget", "allocate"); }));
  EXPECT_EQ(live.workers(), workers);
}

TEST(ConfigReload, ThatIsBadChangesNothing) {
  const std::string good = calls_config("allocate", 1, "rate: 100");
  LiveSoak live("serve", good, "--allocators glibc");
  const auto workers = live.workers();
  for (const auto& [config, cause] : std::vector<std::pair<std::string, std::string>>{
           {"workloads: [", "soak.yaml:"},
           {"", "soak.yaml"},
           {good + "  - {name: b, module: none.so}\n", "none.so"},
           {calls_config("no-such-scenario"), "there is no scenario"}}) {
    live.folder().write("soak.yaml", config);
    EXPECT_FALSE(live.reload()) << cause;
    EXPECT_THAT(live.report()["warnings"].dump(), AllOf(HasSubstr("refused"), HasSubstr(cause)));
    EXPECT_THAT(live.program().err(), HasSubstr(cause));
  }
  EXPECT_EQ(series_value(live.metrics(), "heapsoak_config_reload_failures_total"), 4);
  live.folder().write("soak.yaml", good);
  EXPECT_TRUE(live.reload());
  EXPECT_EQ(live.workers(), workers);
}

TEST(ConfigReload, LeavesNoDescriptorOrSeriesBehind) {
  const auto config = [](int turn) {
    return fmt::format(
        "workloads:\n  - {{name: m, module: m.so}}\n  - {{name: w{}, builtin: compute, rate: 50, inputs: "
        "m.c}}\n",
        turn);
  };
  LiveSoak live("serve", config(0), "--allocators glibc --checks budget", module_that(one_allocation));
  const auto settled_size = [&] {
    const auto descriptors =
        std::distance(fs::directory_iterator(fmt::format("/proc/{}/fd", live.program().pid())), {});
    return std::pair(descriptors, std::ranges::count(live.metrics(), '\n'));
  };
  ASSERT_TRUE(eventually(
      [&] { return live.value("allocations_total", "w0") && live.value("allocations_total", "m"); }));
  const auto at_first = settled_size();
  for (int turn = 1; turn <= 20; ++turn) {
    live.folder().write("soak.yaml", config(turn));
    build_module(live.folder(), fmt::format("free(malloc({}))", turn));
    // The second one comes while the first is going on.
    ::kill(live.program().pid(), SIGHUP);
    live.reload();
  }
  EXPECT_TRUE(eventually([&] {
    const auto now = settled_size();
    return live.cell("m")["bytes_per_call"] == 20 && now.first <= at_first.first &&
           now.second <= at_first.second + 10;
  }));
  EXPECT_THAT(kinds(live.stop(SIGTERM).cell("m")), IsEmpty());
}

}  // namespace
}  // namespace heapsoak::test
