// Runs against baselines and histories.
#include <gmock/gmock.h>

#include "base/error.hpp"
#include "support/http.hpp"
#include "support/wasm.hpp"

namespace heapsoak::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct Gate : testing::Test {
  Gate() {
    build_nightly(folder);
    configure(nightly_scenario("churn"));
  }

  void configure(const std::string& workloads, const std::string& head = "allocators: [glibc]\n") const {
    folder.write("soak.yaml", head + "workloads:\n" + workloads);
  }
  SoakOutcome run(const std::string& flags) const {
    return heapsoak_in(folder, "run soak.yaml --listen off --checks regression " + flags);
  }
  // Without the rerun, in which a test that is not about time would wait for nothing.
  SoakOutcome night(const std::string& flags = "--calls 1000") const {
    return run("--history h --no-rerun " + flags);
  }
  SoakOutcome first(const std::string& flags = "--calls 1000") const {
    return heapsoak_in(folder, "run soak.yaml --listen off --checks budget --out old " + flags);
  }
  int status_of(const std::string& line) const { return heapsoak_in(folder, line).status; }

  Sandbox folder;
};

Json first_finding(const SoakOutcome& outcome, const std::string& workload,
                   const std::string& allocator = "glibc") {
  const Json& findings = outcome.cell(workload, allocator).at("findings");
  if (findings.empty()) fail("there is no finding: {}", outcome.out);
  return findings.at(0);
}

TEST_F(Gate, FailsOneMoreAllocationAndNamesItsLine) {
  ASSERT_EQ(first("--duration 500ms").status, 0);
  build_nightly(folder, {"-DMORE_ALLOCATIONS=1"});
  const SoakOutcome worse = run("--calls 230 --baseline old --out new --no-rerun");
  EXPECT_EQ(worse.status, 1);
  const Json finding = first_finding(worse, "churn");
  EXPECT_EQ(finding["measure"], "allocations_per_call");
  EXPECT_EQ(finding["baseline_value"], 40);
  EXPECT_EQ(finding["value"], 41);
  EXPECT_EQ(finding["baseline_run"], "old");
  EXPECT_THAT(finding["message"], AllOf(HasSubstr("first 200 calls"), HasSubstr("nightly.so changed")));
  const Json& sites = finding["sites"];
  ASSERT_EQ(sites.size(), 2);
  EXPECT_THAT(sites[0]["frames"][0], HasSubstr("planted (nightly.c:"));
  EXPECT_EQ(sites[0]["change_per_call"], 1);
  EXPECT_EQ(sites[1]["allocations_per_call"], 40);
  EXPECT_EQ(sites[1]["change_per_call"], 0);

  EXPECT_EQ(status_of("diff old new"), 1);
  EXPECT_EQ(status_of("diff new old"), 0);
  fs::remove_all(folder / "old");
  EXPECT_EQ(heapsoak_in(folder, "report new --out again").report, worse.report);
  EXPECT_EQ(Json::parse(folder.read("new/bencher.json"))["churn/glibc"]["allocations-per-call"]["value"], 41);
}

TEST_F(Gate, ListsTheSitesOfABudgetWithNoBaseline) {
  configure(nightly_scenario("churn", "threads: 2, budget: {allocations_per_call: 39}"));
  const Json sites = first_finding(first("--calls 200"), "churn")["sites"];
  ASSERT_EQ(sites.size(), 1);
  EXPECT_EQ(sites[0]["allocations_per_call"], 40);
  EXPECT_TRUE(sites[0]["change_per_call"].is_null());
}

TEST_F(Gate, ToleratesCountsThatAreNotDeterministic) {
  configure("  - {name: a, module: nightly.so, params: {do: unsteady, n: 400}}\n");
  ASSERT_EQ(night().status, 0);
  build_nightly(folder, {"-DMORE_ALLOCATIONS=2"});
  const SoakOutcome within = night();
  EXPECT_EQ(within.status, 0) << within.out;
  EXPECT_THAT(within.out, HasSubstr("Its counts differ between processes"));
  build_nightly(folder, {"-DMORE_ALLOCATIONS=100"});
  EXPECT_EQ(night().status, 1);
}

TEST_F(Gate, CatchesMemoryThatCreepsUpInSmallStepsUntilItIsAccepted) {
  configure(nightly_scenario("hold"));
  EXPECT_EQ(night("--calls 1000 --require-baseline").status, 2);
  for (const char* memory : {"-DMEMORY=200", "-DMEMORY=208", "-DMEMORY=216"}) {
    build_nightly(folder, {memory});
    ASSERT_EQ(night().status, 0) << memory;
  }
  EXPECT_EQ(heapsoak_in(folder, "prune h --keep 1").out, "Removed 1 run, and kept 2.\n");
  build_nightly(folder, {"-DMEMORY=228"});
  for (int again = 0; again < 2; ++again) {
    const SoakOutcome crept = night("--calls 1500");
    EXPECT_EQ(crept.status, 1);
    EXPECT_THAT(first_finding(crept, "hold")["message"],
                AllOf(HasSubstr("Its own memory is"), HasSubstr("crept up")));
  }
  EXPECT_THAT(folder.read("h/latest/report.html"), HasSubstr("nightlyMemory"));
  EXPECT_EQ(status_of("accept h/latest"), 0);
  EXPECT_EQ(night("--calls 1000 --require-baseline").status, 0);
}

// The library sleeps, so that no load on the machine can hide the difference.
TEST_F(Gate, FindsASlowdownInALinkedLibraryWhoseOldBuildIsGone) {
  for (const Words& linking :
       {Words{"-Lb", "-lcodec", "-Wl,--disable-new-dtags,-rpath," + (folder / "b").string()},
        Words{folder / "b/libcodec.so"}}) {
    const auto build = [&](int microseconds) {
      fs::remove_all(folder / "b");
      fs::create_directory(folder / "b");
      folder.write("codec.c", fmt::format("#include <unistd.h>\nint decode(void) {{ return usleep({}); }}",
                                          microseconds));
      folder.write("m.c", "int decode(void);\nint heapsoak_call(void) { return decode(); }");
      compile_library(folder, {"codec.c", "-o", "b/libcodec.so"});
      Words module{"m.c", "-o", "b/m.so"};
      module.insert(module.end(), linking.begin(), linking.end());
      compile_library(folder, module);
    };
    configure("  - {name: m, module: b/m.so}\n");
    fs::remove_all(folder / "old");
    build(500);
    ASSERT_EQ(first("--calls 50").status, 0);
    build(3000);
    const SoakOutcome slower = run("--calls 50 --baseline old");
    EXPECT_EQ(slower.status, 1) << slower.out;
    EXPECT_THAT(first_finding(slower, "m")["message"],
                AllOf(HasSubstr("ran again"), HasSubstr("libcodec.so changed")));
    EXPECT_EQ(status_of("diff old heapsoak-runs/latest"), 1);
  }
  fs::remove_all(folder / "old/build");
  const SoakOutcome unprovable = run("--calls 50 --baseline old");
  EXPECT_EQ(unprovable.status, 3);
  EXPECT_EQ(first_finding(unprovable, "m")["allowed"], true);
  EXPECT_THAT(unprovable.out, HasSubstr("has no copy of m.so"));
}

TEST_F(Gate, NamesWhatHasChangedAndJudgesOnlyWhatStillCompares) {
  configure(nightly_scenario("churn") + nightly_scenario("work"));
  ASSERT_EQ(first().status, 0);
  configure(nightly_scenario("churn", "tolerance: {time: 900%}") + nightly_scenario("hold"),
            "allocators: [{name: glibc, base: jemalloc}]\n");
  const SoakOutcome changed = run("--calls 1000 --baseline old");
  EXPECT_EQ(changed.status, 0) << changed.out;
  EXPECT_THAT(changed.out, AllOf(HasSubstr("work on glibc has been removed"), HasSubstr("hold: It is new"),
                                 HasSubstr("libjemalloc.so.2 is new"), HasSubstr("version went from 2.")));
  EXPECT_GT(changed.cell("churn")["baseline"]["time_ratio"], 0);

  build_nightly(folder, {"-DMORE_ALLOCATIONS=1"});
  configure(nightly_scenario("churn"), "seed: 2\nallocators: [glibc]\n");
  const SoakOutcome reseeded = run("--calls 1000 --baseline old");
  EXPECT_EQ(reseeded.status, 3);
  EXPECT_THAT(kinds(reseeded.cell("churn")), IsEmpty());
  EXPECT_THAT(reseeded.out, AllOf(HasSubstr("seed went from 1 to 2"),
                                  HasSubstr("could not be compared with its baseline")));
}

TEST_F(Gate, TimesBothBuildsOnTheOldInputsIfThoseHaveChanged) {
  configure(nightly_scenario("churn", "inputs: corpus, tolerance: {time: 900%}"));
  folder.write("corpus", "one");
  ASSERT_EQ(first().status, 0);
  ASSERT_EQ(night().status, 0);
  folder.write("corpus", "another");
  build_nightly(folder, {"-DTIME=101"});
  const Json seen = run("--calls 1000 --history h").cell("churn")["baseline"];
  EXPECT_EQ(seen["not_compared"], Json({"memory"}));
  EXPECT_GT(seen["time_ratio"], 0);
  // A check of budgets keeps no inputs.
  const SoakOutcome without_inputs = run("--calls 1000 --baseline old");
  EXPECT_EQ(without_inputs.status, 3);
  EXPECT_THAT(without_inputs.out, HasSubstr("has no copy of its inputs"));
}

TEST_F(Gate, RunsAnOldWasmBuildAgain) {
  const auto use = [&](const char* build) { folder.write("m.wasm", read_file(test_wasm(build), 16 * mib)); };
  configure(
      fmt::format("  - {{name: w, wasm: {{builds: {{a: m.wasm}}, counting: '{}'}}, params: {{do: blocks, n: "
                  "3}}, tolerance: {{time: 9000%}}}}\n",
                  test_wasm("counting")));
  use("named");
  ASSERT_EQ(first("--calls 300").status, 0);
  use("plain");
  const Json seen = run("--calls 200 --baseline old").cell("w", "a")["baseline"];
  EXPECT_EQ(seen["allocations_per_call"]["baseline"], 3);
  EXPECT_GT(seen["time_ratio"], 0);
}

TEST_F(Gate, RefusesWhatItCannotCompareWithBeforeItSoaks) {
  ASSERT_EQ(first().status, 0);
  fs::create_directory(folder / "empty");
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {"run soak.yaml --duration 1h --baseline none", "none holds no run"},
           {"run soak.yaml --duration 1h --baseline empty", "empty holds no run"},
           {"run soak.yaml --duration 1h --checks regression", "--baseline or --history"},
           {"run soak.yaml --duration 1h --history soak.yaml", "cannot read the history"},
           {"run soak.yaml --duration 1h --shard 2/2", "count from 0"},
           {"run soak.yaml --duration 1h --push gateway:9091", "http://"},
           {"run soak.yaml --duration 1h --history h --out old", "already holds a run"},
           {"accept old", "is in no history"},
           {"prune old", "is not a history"},
           {"diff old none", "none holds no run"}}) {
    const SoakOutcome refused = heapsoak_in(folder, line);
    EXPECT_EQ(refused.status, 2) << line;
    EXPECT_THAT(refused.err, HasSubstr(cause));
  }
}

TEST_F(Gate, NeverPassesARunWhoseComparisonDidNotFinish) {
  ASSERT_EQ(night().status, 0);
  build_nightly(folder, {"-DMORE_ALLOCATIONS=1"});
  ASSERT_EQ(night("--calls 1000 --out out").status, 1);
  sql(folder, "DROP TABLE nights");
  EXPECT_EQ(status_of("report out"), 3);
  EXPECT_EQ(status_of("accept out"), 2);
  EXPECT_EQ(night("--calls 1000 --resume").status, 1);
}

TEST_F(Gate, NeverHoldsAResumedRunAgainstItself) {
  ASSERT_EQ(night().status, 0);
  EXPECT_EQ(night("--calls 3000 --resume --require-baseline").status, 2);
  const SoakOutcome longer = night("--calls 3000 --resume --out h/latest");
  EXPECT_EQ(longer.status, 0);
  EXPECT_THAT(longer.out, HasSubstr("no baseline yet"));
}

TEST_F(Gate, LosesNoResultToAPushThatFails) {
  const HeldPort silent = hold_port();
  const SoakOutcome pushed =
      night(fmt::format("--calls 100 --push http://127.0.0.1:{} --push-timeout 300ms", silent.number));
  EXPECT_EQ(pushed.status, 0);
  EXPECT_EQ(pushed.report["verdict"], "pass");
  EXPECT_THAT(pushed.err,
              HasSubstr(fmt::format("http://127.0.0.1:{}: no answer within 300 ms", silent.number)));
}

TEST_F(Gate, AcceptsShardsOneByOneAndWarnsOfTheRest) {
  configure(nightly_scenario("churn") + "  - {name: again, module: nightly.so, params: {do: churn}}\n");
  const auto statuses = [&](const std::string& name) {
    return std::array{night(fmt::format("--calls 200 --shard 0/2 --out {}/0", name)).status,
                      night(fmt::format("--calls 200 --shard 1/2 --out {}/1", name)).status};
  };
  ASSERT_THAT(statuses("first"), ElementsAre(0, 0));
  build_nightly(folder, {"-DMORE_ALLOCATIONS=1"});
  ASSERT_THAT(statuses("worse"), ElementsAre(1, 1));
  EXPECT_THAT(heapsoak_in(folder, "accept h").err, HasSubstr("That is 1 of 2 shards"));
  EXPECT_THAT(heapsoak_in(folder, "accept h worse/1").err, HasSubstr("That is 1 of 2 shards"));
  EXPECT_THAT(statuses("half"), ElementsAre(1, 0));
  EXPECT_THAT(heapsoak_in(folder, "accept half/0 half/1").err, IsEmpty());
  EXPECT_THAT(statuses("last"), ElementsAre(0, 0));
}

TEST_F(Gate, MergesShardsAndNamesThoseThatAreMissingRepeatedOrForeign) {
  configure(nightly_scenario("churn", "budget: {allocations_per_call: 1}") + nightly_scenario("work") +
                wasm_scenario("blocks", 1),
            "allocators: [glibc, jemalloc]\n");
  const auto shard = [&](const std::string& part, const std::string& out, int calls = 100) {
    return heapsoak_in(
        folder, fmt::format("run soak.yaml --listen off --checks budget --calls {} --shard {} --out {}",
                            calls, part, out));
  };
  const std::array<std::pair<int, std::size_t>, 4> expected{{{1, 2}, {0, 2}, {0, 1}, {0, 0}}};
  for (std::size_t index = 0; index < expected.size(); ++index) {
    const SoakOutcome part = shard(fmt::format("{}/4", index), fmt::format("s{}", index));
    EXPECT_EQ(std::pair(part.status, part.cells().size()), expected.at(index)) << part.err;
  }
  const SoakOutcome whole = heapsoak_in(folder, "report s3 s1 s2 s0 --out all");
  EXPECT_EQ(whole.status, 1);
  EXPECT_EQ(whole.cells().size(), 5);
  EXPECT_THAT(kinds(whole.cells()[1]), ElementsAre("budget"));
  EXPECT_THAT(folder.read("all/report.html"), HasSubstr("id=\"cell-4\""));
  for (const char* folders : {"s1 s2 s3", "s1", "s1 s2 s3 never-made"}) {
    const SoakOutcome partial = heapsoak_in(folder, fmt::format("report {} --out some", folders));
    EXPECT_EQ(partial.status, 3) << folders;
    EXPECT_THAT(folder.read("some/junit.xml"), HasSubstr("Shard 0/4 is missing, and with it churn"));
  }
  shard("0/4", "longer", 200);
  shard("0/3", "other");
  first();
  for (const auto& [extra, cause] : {std::pair{"s1", "shard 1 is given twice"},
                                     {"longer", "differ in their length"},
                                     {"other", "number of shards"},
                                     {"old", "is no shard"}}) {
    const SoakOutcome refused = heapsoak_in(folder, fmt::format("report s1 s2 s3 {}", extra));
    EXPECT_EQ(refused.status, 2) << extra;
    EXPECT_THAT(refused.err, HasSubstr(cause));
  }
}

TEST_F(Gate, NamesTheSiteWhoseBytesHaveDoubled) {
  const auto build = [&](int bytes) {
    folder.write(
        "m.c",
        fmt::format(
            "#include <stdlib.h>\nint heapsoak_call(void) {{\n  for (int i = 0; i < 9; ++i) free(malloc(300));\n"
            "  free(malloc({}));\n  return 0;\n}}\n",
            bytes));
    compile_library(folder, {"-g", "-fno-builtin", "m.c", "-o", "m.so"});
  };
  build(1024);
  configure("  - {name: m, module: m.so}\n");
  ASSERT_EQ(night().status, 0);
  build(2048);
  EXPECT_THAT(night().out,
              testing::ContainsRegex(
                  "1\\. [^\n]*1.00 KiB more than in the baseline\\.\n +in +heapsoak_call \\(m.c:4\\)"));
}

TEST_F(Gate, AKeptBuildThatCannotStartIsNoPass) {
  ASSERT_EQ(first().status, 0);
  folder.write("old/build/1/nightly.so", "no library");
  build_nightly(folder, {"-DTIME=101", "-Wl,--build-id=0x1234"});
  const SoakOutcome outcome = run("--calls 1000 --baseline old --out new");
  EXPECT_EQ(outcome.status, 3) << outcome.out;
  EXPECT_THAT(outcome.out, HasSubstr("Its time could not be compared"));
}

TEST(KeptBuild, ACheckOfBudgetsCopiesInputsOnlyIntoAHistory) {
  const Sandbox folder;
  fs::create_directory(folder / "corpus");
  folder.write("corpus/one", "text");
  const std::string config =
      module_config("fuzz_target", "inputs: corpus, budget: {allocations_per_call: 100}");
  const auto copies = [&](const char* flags) {
    fs::remove_all(folder / "out");
    EXPECT_EQ(
        soak_in(folder, config, std::string("--allocators glibc --calls 20 --checks budget") + flags).status,
        0);
    return fs::exists(folder / "out/build/2/inputs") || fs::exists(folder / "out/build/1/inputs");
  };
  EXPECT_FALSE(copies(""));
  EXPECT_TRUE(copies(" --history nights"));
}

}  // namespace
}  // namespace heapsoak::test
