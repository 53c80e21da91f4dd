// What users have stored with a released heapsoak must open whole. tests/released holds runs of each release.
#include <gmock/gmock.h>

#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

// A word of their commands that they did not mask.
constexpr const char* token = "q7Zx41kd9";

class StoredRuns : public testing::Test {
 protected:
  void unpack(const std::string& commit) {
    const fs::path archive = source_dir() / "tests/released" / (commit + ".tar.xz");
    ASSERT_EQ(run_program({"tar", "--extract", "--no-same-owner", "--file", archive}, folder_.path()).status,
              0);
  }

  const Sandbox& folder() const { return folder_; }

 private:
  Sandbox folder_;
};

class Released : public StoredRuns, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override { unpack(GetParam()); }
};

class SecondRelease : public StoredRuns {
 protected:
  void SetUp() override { unpack("2d86fdb"); }
};

// Fields may be added, and sentences reworded.
void expect_every_figure(Json then, const Json& now, const std::string& run) {
  // That note is now only for workloads whose calls are timed.
  for (Json& cell : then.at("cells")) {
    if (cell["calls"].is_null())
      std::erase(cell["notes"].get_ref<Json::array_t&>(),
                 Json("Allocations are counted in this process, so its times include the counting."));
  }
  const Json figures = then.flatten();
  const Json present = now.flatten();
  for (const auto& [path, value] : figures.items()) {
    const bool is_sentence = value.is_string() && value.get<std::string>().find(' ') != std::string::npos;
    const bool is_masked_now =
        value == "--password=swordfish" || (value.is_string() && value.get<std::string>().ends_with(token));
    if (value.is_null() || is_masked_now) continue;
    ASSERT_TRUE(present.contains(path)) << run << path;
    if (is_sentence) continue;
    if (value.is_number_float()) {
      // That is a forecast, not a stored figure.
      const double tolerance = path.ends_with("/seconds_to_limit") ? 0.25 : 1e-9;
      EXPECT_NEAR(present[path].get<double>(), value.get<double>(), std::abs(value.get<double>()) * tolerance)
          << run << path;
    } else {
      EXPECT_EQ(present[path], value) << run << path;
    }
  }
}

TEST_P(Released, RunsGiveTheReportsThatTheyGaveThen) {
  for (const std::string run :
       {"run", "exec", "serve", "compare", "replay", "history/latest", "exec-history/latest"}) {
    const Json then = Json::parse(folder().read(run + "/report.json"));
    const SoakOutcome now = heapsoak_in(folder(), "report " + run + " --out again");
    ASSERT_FALSE(now.report.is_null()) << run << ": " << now.err;
    expect_every_figure(then, now.report, run);
  }
}

TEST_P(Released, HistoriesAreBaselinesAndTheirKeptBuildsRun) {
  compile_library(folder(), {"-g", source_dir() / "tests/released/stored.c", "-o", "stored.so"});
  const SoakOutcome night =
      heapsoak_in(folder(), "run soak.yaml --calls 2000 --checks regression --history history --listen off");
  const Json& baseline = night.cell("steady")["baseline"];
  EXPECT_EQ(baseline["allocations_per_call"]["baseline"], 1) << night.out;
  EXPECT_TRUE(baseline["time_ratio"].is_number()) << night.out;
  EXPECT_THAT(night.cell("steady")["inconclusive_because"], testing::IsEmpty());

  const SoakOutcome command = exec_in(folder(),
                                      "--duration 1s --allocators glibc --checks regression --history "
                                      "exec-history --env COLOUR=ultramarine",
                                      {"sh", "-c", "sleep 60", "--password=swordfish"});
  EXPECT_EQ(command.status, 0) << command.out << command.err;
  EXPECT_TRUE(command.cell("sh")["baseline"]["resident_bytes"].is_object()) << command.out;
}

TEST_P(Released, TracesReplay) {
  const Json then = Json::parse(folder().read("replay/report.json"));
  const SoakOutcome now =
      heapsoak_in(folder(), "run replay.yaml --allocators glibc --calls 20 --checks budget --listen off");
  EXPECT_EQ(now.status, 0) << now.err;
  for (const char* figure : {"requests", "peak_live_bytes", "final_live_bytes"})
    EXPECT_EQ(now.report["workloads"][0]["trace"][figure], then["workloads"][0]["trace"][figure]);
  EXPECT_EQ(now.cell("replay")["allocations"], then["cells"][0]["allocations"]);
}

// As every released file will be, once a later heapsoak has one more figure.
TEST_P(Released, RunsThatLackAFigureAreReadAndGoneOnWith) {
  const auto in = [&](const std::string& run, const std::string& query) {
    return run_program({"sqlite3", folder() / run / "run.db", query}).out;
  };
  for (const char* run : {"run", "serve", "compare", "history/latest"})
    in(run, "ALTER TABLE samples DROP COLUMN allocator_mapped_bytes");
  const std::string before = folder().read("run/run.db");
  EXPECT_EQ(heapsoak_in(folder(), "report run --out again").status, 1);
  EXPECT_TRUE(folder().read("run/run.db") == before);
  EXPECT_EQ(heapsoak_in(folder(), "report compare --out again").status, 0);
  EXPECT_EQ(heapsoak_in(folder(), "diff history/latest history/latest").status, 0);
  compile_library(folder(), {source_dir() / "tests/released/stored.c", "-o", "stored.so"});
  const SoakOutcome night =
      heapsoak_in(folder(), "run soak.yaml --calls 2000 --checks regression --history history --listen off");
  EXPECT_EQ(night.cell("steady")["baseline"]["allocations_per_call"]["baseline"], 1) << night.err;

  const std::string old_samples = in("serve", "SELECT count(*) FROM samples");
  Program daemon(heapsoak_command({"serve", "soak.yaml", "--out", "serve", "--listen", "off"}),
                 folder().path());
  ASSERT_TRUE(eventually([&] {
    return in("serve", "SELECT count(allocator_mapped_bytes) > 0 FROM samples") == "1\n";
  })) << daemon.err();
  EXPECT_EQ(daemon.stop(SIGTERM).status, 0);
  EXPECT_EQ(in("serve", "SELECT count(*) FROM samples JOIN processes ON process = id WHERE start = 1"),
            old_samples);
}

INSTANTIATE_TEST_SUITE_P(Commits, Released, testing::Values("3256401", "2d86fdb"));

TEST_F(SecondRelease, EveryJobGivesTheReportThatItGaveThenAndMasksMore) {
  for (const std::string run : {"exec-leak", "explain", "tune", "watch", "labelled/latest", "unfinished"}) {
    const Json then = Json::parse(folder().read(run + "/report.json"));
    const SoakOutcome now = heapsoak_in(folder(), "report " + run + " --out again");
    ASSERT_FALSE(now.report.is_null()) << run << ": " << now.err;
    expect_every_figure(then, now.report, run);
    EXPECT_EQ(run_program({"grep", "-rl", token, folder() / "again"}).out, "") << run;
  }
}

TEST_F(SecondRelease, HistoryMatchesACellWhoseWordIsMaskedNow) {
  const SoakOutcome night = heapsoak_in(
      folder(), "run labelled.yaml --duration 1s --checks regression --history labelled --listen off");
  const Json& baseline = night.cell("labelled")["baseline"];
  EXPECT_TRUE(baseline["resident_bytes"].is_object()) << night.out << night.err;
  EXPECT_THAT(baseline["changes"].dump(), testing::Not(testing::HasSubstr("command")));
}

TEST_F(SecondRelease, RunIsResumedThoughItsWordIsMaskedNow) {
  const SoakOutcome resumed = heapsoak_in(
      folder(), "run labelled.yaml --duration 4s --checks budget --out unfinished --resume --listen off");
  EXPECT_THAT(resumed.err, testing::HasSubstr("Going on after"));
}

}  // namespace
}  // namespace heapsoak::test
