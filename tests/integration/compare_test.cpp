// What a comparison must get right whatever the machine's speed. tests/unit/analysis has its statistics and
// advice.
#include <gmock/gmock.h>

#include <csignal>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "support/comparison.hpp"

namespace heapsoak::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const std::string glibc_alone = "allocators: [glibc]\nworkloads:\n";

Words recommended_workloads(const SoakOutcome& outcome) {
  Words names;
  for (const Json& advice : outcome.report["comparisons"][0]["advice"]) {
    if (!advice["recommends"].is_null()) names.push_back(advice["recommends"]["workload"]);
  }
  return names;
}

TEST(Compare, PutsVariantsInOneTableWithExactCounts) {
  const SoakOutcome outcome = compare(
      "workloads:\n" + variant("few", "blocks", 2, "variant_of: many") + variant("many", "blocks", 30) +
          variant("fewer", "blocks", 1, "variant_of: few") + variant("apart", "nothing"),
      "--calls 100 --allocators glibc,mimalloc");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Json& tables = outcome.report["comparisons"];
  ASSERT_EQ(tables.size(), 2);
  EXPECT_EQ(tables[0]["name"], "many");
  EXPECT_EQ(tables[0]["rows"].size(), 6);
  const Json& original = tables[0]["workloads"][0];
  EXPECT_EQ(original["allocations_per_call"], 35);
  EXPECT_EQ(original["bytes_per_call"], 3500);
  EXPECT_EQ(original["allocation_sizes"]["classes"],
            Json::parse(R"([{"up_to_bytes": 128, "allocations": 3500}])"));
  EXPECT_GE(original["checksums_agreed"], 64);
  for (const Json& row : tables[0]["rows"]) {
    EXPECT_EQ(row["processes"], 10);
    EXPECT_EQ(row["timed_calls"], 100);
    EXPECT_EQ(row["baseline"], Json({{"workload", "many"}, {"allocator", "glibc"}}));
    EXPECT_GT(row["median_seconds"]["low"], 0);
    EXPECT_LE(row["median_seconds"]["low"], row["median_seconds"]["high"]);
    EXPECT_GT(row["first_call_seconds"]["value"], 0);
    EXPECT_GT(row["high_water_bytes"], mib);
  }
  EXPECT_EQ(tables[1]["advice"][0]["kind"], "not_the_allocator");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("95% interval"), HasSubstr("█"), HasSubstr("all up to 128 B")));
}

TEST(Compare, TimesEachHeatInAFreshProcess) {
  const Sandbox folder;
  const SoakOutcome outcome =
      compare_in(folder, glibc_alone + variant("idle", "nothing"), "--duration 200ms");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const std::size_t heats = row_of(outcome, "idle")["processes"];
  EXPECT_GE(heats, 5);
  const Words lines = split(trim(folder.read("out/logs/idle.glibc.log")), '\n');
  EXPECT_EQ(std::set(lines.begin(), lines.end()).size(), heats + 1) << "with the pilot";
}

TEST(Compare, SuggestsABudgetThatPassesAndThenCatchesMore) {
  const SoakOutcome outcome = compare(glibc_alone + variant("work", "blocks", 30), "--calls 1000");
  const std::string budget = outcome.report["comparisons"][0]["workloads"][0]["suggested_budget"]["yaml"];
  EXPECT_THAT(outcome.out, HasSubstr(budget));
  EXPECT_EQ(soak(glibc_alone + variant("work", "blocks", 30, budget), "--checks budget --calls 200").status,
            0);
  EXPECT_EQ(soak(glibc_alone + variant("work", "blocks", 36, budget), "--checks budget --calls 200").status,
            1);
  const SoakOutcome over = compare(glibc_alone + variant("work", "blocks", 40, budget), "--calls 200");
  EXPECT_EQ(over.status, 1);
  EXPECT_THAT(kinds(over.cell("work")), ElementsAre("budget"));
}

TEST(Compare, CallsAWrongResultAnErrorAndRecommendsNothingUnsound) {
  const SoakOutcome outcome = compare(
      glibc_alone + variant("slow", "churn", 2000) + variant("wrong", "wrong_at", 37, "variant_of: slow") +
          variant("failing", "fail_at", 3, "variant_of: slow, allow: [error]") +
          variant("leaking", "leak", 24, "variant_of: slow"),
      "--calls 300");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.cell("slow")["verdict"], "pass");
  ASSERT_THAT(kinds(outcome.cell("wrong")), ElementsAre("error"));
  EXPECT_EQ(outcome.cell("wrong")["findings"][0]["message"],
            "After call 37 its checksum is 0xffffffffffffffff, and that of slow on glibc is 0x2500.");
  EXPECT_EQ(row_of(outcome, "failing")["failed"], true);
  EXPECT_EQ(row_of(outcome, "leaking")["still_growing"], "live bytes grow by 24 a call");
  EXPECT_THAT(recommended_workloads(outcome), IsEmpty());
}

TEST(Compare, StartsTimingOnceMemoryHasStoppedGrowing) {
  const SoakOutcome outcome =
      compare(glibc_alone + variant("settles", "fill", 20) + variant("grows", "fill", 100), "--calls 60");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_GE(row_of(outcome, "settles")["warm_up_calls"], 20);
  EXPECT_EQ(row_of(outcome, "settles")["still_growing"], nullptr);
  EXPECT_THAT(row_of(outcome, "grows")["still_growing"].dump(), HasSubstr("during measurement"));
  EXPECT_THAT(outcome.out, HasSubstr("grows: Its memory is still growing"));
}

TEST(Compare, ReportsACrashInAnyProcessAndTimesTheOthers) {
  // The twin makes the first visit, and the pilot the second.
  for (const int visit : {2, 6}) {
    const SoakOutcome outcome = compare(glibc_alone + variant("sound", "nothing") +
                                            variant("dies", "abort_in_process", visit, "variant_of: sound"),
                                        "--calls 50");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(kinds(outcome.cell("dies")), ElementsAre("crash"));
    EXPECT_EQ(row_of(outcome, "dies")["processes"], visit - 2);
    EXPECT_EQ(row_of(outcome, "sound")["processes"], 10);
  }
}

TEST(Compare, GivesVariantsTheSameInputs) {
  const Sandbox folder;
  for (const std::string name : {"a", "b", "c"}) folder.write("corpus/" + name, name);
  folder.write("other/a", "a");
  const std::string original = glibc_alone + variant("original", "nothing", 0, "inputs: corpus");
  const SoakOutcome unlike = compare_in(
      folder, original + variant("new", "nothing", 0, "variant_of: original, inputs: other"), "--calls 20");
  EXPECT_EQ(unlike.status, 2);
  EXPECT_THAT(unlike.err, HasSubstr("soak.yaml:4: the inputs of 'new' are not those of 'original'"));
  const SoakOutcome alike =
      compare_in(folder, original + variant("new", "nothing", 0, "variant_of: original"), "--calls 20");
  EXPECT_EQ(alike.status, 0) << alike.out;
  EXPECT_EQ(alike.cell("new")["inputs_used"], 3);
  EXPECT_EQ(alike.report["comparisons"][0]["workloads"][1]["checksums_agreed"], 20);
}

TEST(Compare, TakesThreadsPatternsAndPacedWorkloads) {
  const SoakOutcome outcome = compare(
      glibc_alone + variant("one", "blocks", 3, "rate: 1") +
          variant("two", "blocks", 3, "threads: 2, variant_of: one") +
          "  - {name: ring, pattern: {pools: {p: {count: 9, size: 64}}, steps: [{replace: p, times: 4}]}}\n",
      "--calls 100");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("one runs flat out here"));
  EXPECT_EQ(outcome.cell("ring")["allocations_per_call"], 4);
  for (const char* name : {"one", "two", "ring"})
    EXPECT_EQ(row_of(outcome, name)["timed_calls"], 100) << name;
}

TEST(Compare, IsRebuiltByReportFromItsStoreAlone) {
  const Sandbox folder;
  const SoakOutcome first = compare_in(
      folder, glibc_alone + variant("a", "blocks", 9) + variant("b", "wrong_at", 2, "variant_of: a"),
      "--calls 50");
  fs::create_directory(folder / "moved");
  fs::copy(folder / "out/run.db", folder / "moved/run.db");
  const Outcome again = heapsoak_in(folder, "report moved");
  EXPECT_EQ(again.status, 1);
  EXPECT_EQ(again.out.substr(0, again.out.find("Results:")), first.out.substr(0, first.out.find("Results:")));
  for (const std::string file : {"report.json", "report.html", "report.md", "junit.xml"})
    EXPECT_EQ(folder.read("moved/" + file), folder.read("out/" + file)) << file;
  EXPECT_THAT(folder.read("out/report.md"),
              AllOf(HasSubstr("| a | glibc |"), HasSubstr("### b on glibc: error")));
}

TEST(Compare, KeepsItsFinishedHeatsWhenInterrupted) {
  const Sandbox folder;
  folder.write("c.yaml", glibc_alone + variant("quick", "nothing") + scenario("calls", "hang", 1));
  Program program(heapsoak_command({"compare", "c.yaml", "--calls", "50", "--out", "out"}), folder.path());
  ASSERT_TRUE(eventually([&] { return program.err().find("hang: counting") != std::string::npos; }));
  const SoakOutcome outcome{program.stop(SIGINT), Json::parse(folder.read("out/report.json"))};
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(outcome.report["state"], "interrupted");
  EXPECT_EQ(row_of(outcome, "quick")["processes"], 10);
  EXPECT_EQ(row_of(outcome, "hang")["median_seconds"], nullptr);
}

TEST(Compare, LeavesASoaksLengthToTheSoak) {
  const SoakOutcome outcome =
      compare("duration: 8h\ncalls: 20\n" + glibc_alone + variant("work", "nothing"), "");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("for 20 calls each or at most 10.0 s"));
}

TEST(Compare, GivesACommandATableOfItsOwn) {
  const SoakOutcome mixed = compare(
      glibc_alone + "  - {name: job, command: ['true']}\n" + variant("work", "nothing"), "--duration 1s");
  EXPECT_EQ(mixed.status, 0) << mixed.err;
  EXPECT_THAT(mixed.out, AllOf(HasSubstr("== job"), HasSubstr("== work")));
  EXPECT_EQ(compare(glibc_alone + "  - {name: job, command: ['false']}\n", "--duration 1s").status, 1);
}

}  // namespace
}  // namespace heapsoak::test
