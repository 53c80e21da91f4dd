// WebAssembly cells, on the modules of tests/wasm.
#include "support/wasm.hpp"

#include <gmock/gmock.h>

#include <csignal>

#include "base/error.hpp"

namespace heapsoak::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::int64_t wasm_page = 65536;

std::string one_build(const std::string& module, const std::string& more = "") {
  return fmt::format("workloads:\n  - {{name: w, wasm: {{builds: {{b: '{}'}}}}, {}}}\n", test_wasm(module),
                     more);
}

std::string first_message(const Json& cell) { return cell.at("findings").at(0).at("message"); }

TEST(Wasm, CountsExactlyWithACountingBuildAndNotAtAllWithout) {
  const SoakOutcome run =
      soak("workloads:\n" + wasm_scenario("entry_points", 0, {"plain", "roomy", "counting"}) +
               wasm_scenario("blocks", 3),
           "--calls 500 --checks budget");
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  for (const char* build : {"plain", "roomy"}) {
    const Json& cell = run.cell("entry_points", build);
    EXPECT_EQ(cell["calls"], 500);
    EXPECT_EQ(cell["allocations_per_call"], 6);
    EXPECT_EQ(cell["bytes_per_call"], 632);
    EXPECT_EQ(cell["frees"], 3000);
    EXPECT_GT(cell["latency_seconds"]["p50"], 0);
  }
  for (const char* field : {"allocations_per_call", "bytes_per_call", "live_bytes", "allocations"})
    EXPECT_EQ(run.cell("blocks", "plain")[field], nullptr) << field;
}

TEST(Wasm, MeasuresLinearMemoryItsGrowthAndTheModule) {
  const Sandbox folder;
  const SoakOutcome run =
      soak_in(folder, "workloads:\n" + wasm_scenario("grow", 20), "--calls 1000 --checks budget");
  const Json& cell = run.cell("grow", "plain");
  const Json& wasm = cell["wasm"];
  EXPECT_EQ(wasm["growth_steps"], 20);
  EXPECT_GT(wasm["growth_seconds"], 0);
  const std::int64_t size = wasm["initial_linear_memory_bytes"].get<std::int64_t>() + 20 * wasm_page;
  for (const char* field : {"linear_memory_bytes", "resident_bytes", "peak_resident_bytes"})
    EXPECT_EQ(cell[field], size) << field;
  EXPECT_THAT(wasm["touched_bytes"], AllOf(testing::Gt(0), testing::Lt(2 * wasm_page)));
  EXPECT_GT(wasm["node_resident_bytes"], 16 * mib);
  EXPECT_EQ(wasm["module_bytes"], fs::file_size(test_wasm("plain")));
  EXPECT_LT(wasm["module_gzip_bytes"], wasm["module_bytes"]);
  for (const char* cost : {"compile_seconds", "instantiate_seconds", "first_call_seconds"})
    EXPECT_GT(wasm[cost], 0) << cost;
  EXPECT_GE(wasm["fresh_instances"], 2);
  EXPECT_GE(cell["warm_up"]["calls"], 20);
  EXPECT_EQ(wasm["grew_after_warm_up"], false);
  const std::string report = folder.read("out/report.json");
  EXPECT_EQ(run_program(heapsoak_command({"report", "out", "--out", "again"}), folder.path()).status, 0);
  EXPECT_EQ(folder.read("again/report.json"), report);
}

TEST(Wasm, WarnsOfGrowthDuringMeasurement) {
  const SoakOutcome run =
      soak("workloads:\n" + wasm_scenario("grow_at", 900), "--calls 1000 --checks budget");
  EXPECT_THAT(run.out, HasSubstr("Linear memory grew during measurement, last in call 900 of 1,000"));
}

TEST(Wasm, TellsALeakFromFragmentationOnlyWithCounts) {
  const SoakOutcome run = soak("workloads:\n" + wasm_scenario("leak", 1000, {"plain", "roomy", "counting"}) +
                                   wasm_scenario("churn", 1000, {"plain", "roomy", "forgetful", "counting"}),
                               "--calls 40000");
  for (const char* build : {"plain", "roomy"}) {
    ASSERT_THAT(kinds(run.cell("leak", build)), testing::Contains("leak")) << run.out;
    EXPECT_NEAR(run.cell("leak", build)["findings"][0]["growth_bytes_per_call"], 1004, 8);
    EXPECT_EQ(run.cell("churn", build)["verdict"], "pass") << run.out;
  }
  EXPECT_THAT(kinds(run.cell("churn", "forgetful")), testing::Contains("fragmentation")) << run.out;
}

TEST(Wasm, CallsARiseGrowthWithoutCountsEvenInsideALargeInitialMemory) {
  const SoakOutcome run =
      soak("workloads:\n" + wasm_scenario("leak", 1000, {"plain", "roomy"}), "--calls 40000");
  for (const char* build : {"plain", "roomy"})
    ASSERT_EQ(kinds(run.cell("leak", build)).at(0), "growth") << run.out;
  EXPECT_THAT(first_message(run.cell("leak", "plain")), HasSubstr("Linear memory rose"));
  EXPECT_THAT(first_message(run.cell("leak", "roomy")), HasSubstr("The touched part of linear memory rose"));
}

// It is said only of calls that got slower: in a finding, or in a note if the machine is too noisy for one.
TEST(Wasm, IsHeldAgainstAYoungProcess) {
  const SoakOutcome run = soak(one_build("ageing"), "--calls 50000");
  EXPECT_THAT(run.out, HasSubstr("times as long as in a young process"));
}

TEST(Wasm, KeepsEachFaultInItsCell) {
  const SoakOutcome run =
      soak("call_timeout: 3s\nmemory_limit: 32MiB\nworkloads:\n" + wasm_scenario("trap_at", 70, {"named"}) +
               wasm_scenario("exit_at", 5) + wasm_scenario("hang", 1) + wasm_scenario("run_away", 33) +
               wasm_scenario("grow_too_far"),
           "--calls 100 --checks budget");
  EXPECT_EQ(run.status, 1);
  const auto finding = [&](const std::string& name) {
    return run.cell(name, name == "trap_at" ? "named" : "plain").at("findings").at(0);
  };
  EXPECT_EQ(finding("trap_at")["kind"], "crash");
  EXPECT_EQ(finding("trap_at")["message"], "The process trapped (unreachable) during call 70.");
  EXPECT_THAT(finding("trap_at")["last_output"], HasSubstr("trap_at"));
  EXPECT_EQ(finding("exit_at")["message"], "The process exited with status 4 during call 5.");
  EXPECT_THAT(finding("exit_at")["last_output"], HasSubstr("giving up"));
  EXPECT_EQ(finding("hang")["kind"], "hang");
  EXPECT_THAT(finding("run_away")["message"], HasSubstr("at its memory limit of 32.0 MiB during call 33."));
  EXPECT_EQ(run.cell("grow_too_far", "plain")["verdict"], "pass");
}

TEST(Wasm, TakesSlowCallsOneByOneSoThatTwoAreNoHang) {
  const SoakOutcome run =
      soak("call_timeout: 2s\nworkloads:\n" + wasm_scenario("busy", 1100), "--calls 4 --checks budget");
  EXPECT_EQ(run.status, 0) << run.out;
  EXPECT_GE(run.cell("busy", "plain")["latency_seconds"]["p50"], 1.08);
}

TEST(Wasm, HoldsBudgetsAgainstCountsAndLinearMemory) {
  const SoakOutcome run =
      soak("workloads:\n" +
               wasm_scenario("blocks", 4, {"plain", "counting"}, "budget: {allocations_per_call: 3}") +
               wasm_scenario("churn", 8, {"plain", "roomy"}, "budget: {peak_resident: 1MiB}"),
           "--calls 200 --checks budget");
  EXPECT_THAT(kinds(run.cell("blocks", "plain")), ElementsAre("budget"));
  EXPECT_THAT(kinds(run.cell("churn", "plain")), IsEmpty());
  EXPECT_THAT(kinds(run.cell("churn", "roomy")), ElementsAre("budget"));
}

TEST(Wasm, GivesAStrippedModuleItsInputs) {
  const Sandbox folder;
  for (const std::string text : {"good", "skip", "bad", ""}) folder.write("corpus/input-" + text, text);
  const SoakOutcome run = soak_in(folder, one_build("bare", "inputs: corpus"), "--calls 400 --checks budget");
  const Json& cell = run.cell("w", "b");
  EXPECT_EQ(cell["skipped_calls"], 100);
  EXPECT_EQ(cell["failed_calls"], 100);
  EXPECT_EQ(cell["inputs_used"], 3);
  EXPECT_THAT(first_message(cell), HasSubstr("returned 9"));
  EXPECT_EQ(cell["wasm"]["boundary"]["allocations_per_call"], 0);
  EXPECT_GE(cell["wasm"]["boundary"]["seconds"], 0);
}

TEST(Wasm, GivesTheSeedParamsAndArenaWithOrWithoutTheHeader) {
  const SoakOutcome run =
      soak("seed: 5\n" + one_build("with_init", "params: {colour: red}") + wasm_scenario("seed_is", 5) +
               wasm_scenario("use_arena", 900'000, {"plain"}, "arena: 1MiB"),
           "--calls 20 --checks budget");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_THAT(soak(one_build("with_init", "params: {colour: red}"), "--calls 20").err,
              HasSubstr("heapsoak_init returned 1"));
}

TEST(Wasm, NamesWhatKeepsAModuleFromRunning) {
  const Sandbox folder;
  folder.write("text.wasm", "(module)");
  folder.write("cut.wasm", read_file(test_wasm("plain"), mib).substr(0, 2000));
  folder.write("corpus/a", "a");
  const auto with = [](const std::string& wasm) { return "workloads:\n  - {name: w, wasm: " + wasm + "}\n"; };
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {with("{builds: {b: text.wasm}}"), "text.wasm: it is not valid WebAssembly"},
      {with("{builds: {b: cut.wasm}}"), "cut.wasm: it is not valid WebAssembly"},
      {with("{builds: {b: absent.wasm}}"), "absent.wasm"},
      {with("{builds: {}}"), "there is no build"},
      {with("{build: x}"), "did you mean 'builds'"},
      {with(fmt::format("{{builds: {{b: '{0}'}}, counting: '{0}'}}", test_wasm("bare"))),
       "`heapsoak_counts`"},
      {one_build("no_call"), "does not export the function `heapsoak_call`"},
      {one_build("no_input", "inputs: corpus"), "does not export the function `heapsoak_input`"},
      {one_build("importing"), "it imports env.ask_the_browser"},
      {one_build("plain", "params: {do: what}"), "there is no scenario 'what'"},
      {one_build("bare", "threads: 2"), "has one thread"}};
  for (const auto& [config, cause] : mistakes) {
    const SoakOutcome run = soak_in(folder, config, "--calls 10");
    EXPECT_EQ(run.status, 2) << config;
    EXPECT_THAT(run.err, AllOf(HasSubstr("soak.yaml:2"), HasSubstr(cause)));
  }
}

TEST(Wasm, IsAllThatIsLostWithoutNode) {
  const Sandbox folder;
  const std::string config = folder.write("c.yaml", one_build("bare") + scenario("calls", "allocate"));
  const auto check = [&](const std::string& workloads) {
    Words words = heapsoak_command({"check", config, "--workloads", workloads});
    words.insert(words.begin(), {"env", "PATH=" + folder.path().string()});
    return run_program(words);
  };
  EXPECT_EQ(check("w").status, 2);
  EXPECT_THAT(check("w").err, HasSubstr("needs Node 18 or later"));
  EXPECT_EQ(check("allocate").status, 0) << check("allocate").err;
}

TEST(Wasm, SelectsBuildsAndAllocatorsByOneFlag) {
  const SoakOutcome run =
      soak("workloads:\n" + wasm_scenario("blocks", 1, {"plain", "roomy"}) + scenario("calls", "allocate"),
           "--calls 10 --checks budget --allocators roomy,glibc");
  ASSERT_EQ(run.cells().size(), 2) << run.err;
  EXPECT_EQ(run.cell("blocks", "roomy")["calls"], 10);
  EXPECT_EQ(run.cell("allocate")["wasm"], nullptr);
}

TEST(Wasm, ServesMetricsAtItsRateAndDiesWithTheDaemon) {
  LiveSoak daemon("serve", "workloads:\n" + wasm_scenario("grow", 3, {"plain", "counting"}, "rate: 200"));
  const auto value = [&](const std::string& name) {
    return series_value(daemon.metrics(), "heapsoak_" + name + R"({workload="grow",allocator="plain"})");
  };
  ASSERT_TRUE(
      eventually([&] { return value("calls_total") > 50 && value("memory_growth_steps_total") == 3; }));
  EXPECT_EQ(value("linear_memory_bytes"), value("resident_bytes"));
  const double calls = *value("calls_total");
  EXPECT_LE(calls, 200 * *series_value(daemon.metrics(), "heapsoak_elapsed_seconds") + 1);
  const std::vector<pid_t> hosts = children_of(daemon.program().pid());
  EXPECT_GE(hosts.size(), 2);
  daemon.program().stop(SIGKILL);
  const auto is_gone = [](pid_t host) {
    return try_read_file(fmt::format("/proc/{}/cmdline", host)).value_or("").empty();
  };
  EXPECT_TRUE(eventually([&] { return std::ranges::all_of(hosts, is_gone); }));
}

TEST(Wasm, RunsAModuleWith64BitMemory) {
  const Sandbox folder;
  fs::create_directory(folder / "in");
  folder.write("in/a", "yes");
  folder.write("in/b", "no");
  const SoakOutcome run =
      soak_in(folder, one_build("wide", "inputs: in, params: {first: y}"), "--calls 40 --checks budget");
  if (run.err.find("invalid table elements limits") != std::string::npos)
    GTEST_SKIP() << "clang 19 adds a 64-bit table, which this Node cannot read";
  EXPECT_EQ(run.cell("w", "b")["failed_calls"], 20) << run.out << run.err;
  EXPECT_EQ(soak(one_build("wide", "params: {first: y}"), "--calls 40 --checks budget").status, 0);
}

}  // namespace
}  // namespace heapsoak::test
