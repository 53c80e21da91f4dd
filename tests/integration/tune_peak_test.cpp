#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>

#include "base/error.hpp"
#include "experiments/tune/trial_cgroup.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using testing::HasSubstr;

// Nothing where the tests may make no cgroup.
std::optional<fs::path> cgroup_place() try {
  const auto place = heapsoak::tune::place_for_cgroups(Cgroups::of_this_system());
  if (!std::holds_alternative<fs::path>(place)) return std::nullopt;
  return heapsoak::tune::TrialCgroup(std::get<fs::path>(place), {}).folder().parent_path();
} catch (const Error&) {
  return std::nullopt;
}

SoakOutcome tune_peak(const std::string& duration, const Words& command) {
  return rerun_in(Sandbox(), "tune", "--goal peak --allocators glibc --duration " + duration, command);
}

const Json& sizing_in(const SoakOutcome& outcome) {
  if (outcome.report.is_null()) throw std::runtime_error(outcome.err);
  return outcome.report.at("tunings").at(0).at("sizing");
}

TEST(Peak, IsLoweredAndGetsALimitThatHasHeld) {
  const SoakOutcome outcome = tune_peak("20s", {test_program("peaks"), "phases"});
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  const Json& tuning = outcome.report["tunings"][0];
  EXPECT_GT(tuning["baseline"]["container_peak_bytes"]["value"], 90 * megabyte);
  EXPECT_EQ(tuning["recommendation"]["env"], Json({{"GLIBC_TUNABLES", "glibc.malloc.mmap_threshold=32768"}}));
  const Json& sizing = sizing_in(outcome);
  EXPECT_NEAR(sizing["peak_bytes"].get<double>(), 53 * megabyte, 7 * megabyte);
  EXPECT_GT(sizing["limit_bytes"], sizing["peak_bytes"]);
  EXPECT_LT(sizing["limit_bytes"], 90 * megabyte);
  EXPECT_LT(sizing["request_bytes"], 10 * megabyte);
  EXPECT_THAT(outcome.out,
              HasSubstr(fmt::format("limits: {{memory: {}Mi}}", sizing["limit_bytes"].get<int>() >> 20)));
  EXPECT_EQ(sizing["proof"], cgroup_place() ? "held" : "no_cgroup");
  EXPECT_EQ(tuning["trials"].back()["limit_bytes"], cgroup_place() ? sizing["limit_bytes"] : Json());
}

TEST(Peak, HasAClosedFileOnATmpfsAndNotTheCacheOfAnother) {
  if (!cgroup_place()) GTEST_SKIP() << "no cgroup can be made here";
  const std::string in_memory = fmt::format("/dev/shm/heapsoak-peak-{}", ::getpid());
  const SoakOutcome charged = tune_peak("10s", {test_program("peaks"), "file", in_memory});
  fs::remove(in_memory);
  EXPECT_GT(sizing_in(charged)["peak_bytes"], 48 * megabyte) << charged.out;
  if (run_program({"stat", "-f", "-c", "%T", Sandbox().path()}).out == "tmpfs\n") return;
  EXPECT_LT(sizing_in(tune_peak("6s", {test_program("peaks"), "file", "on-disk"}))["peak_bytes"],
            16 * megabyte);
}

TEST(Peak, HasASegmentThatWasThereBeforeTheProgram) {
  if (!cgroup_place()) GTEST_SKIP() << "no cgroup can be made here";
  const std::string segment = fmt::format("/dev/shm/heapsoak-segment-{}", ::getpid());
  replace_file(segment, std::string(60 * mib, 'x'));
  const SoakOutcome outcome = tune_peak("8s", {"perl", "-e", "open F, $ARGV[0]; sleep", segment});
  fs::remove(segment);
  EXPECT_GT(sizing_in(outcome)["peak_bytes"], 60 * megabyte) << outcome.out;
}

TEST(Peak, ALimitThatKillsTheProgramIsNotGiven) {
  if (!cgroup_place()) GTEST_SKIP() << "no cgroup can be made here";
  const SoakOutcome outcome = tune_peak("10s", {test_program("peaks"), "limited"});
  EXPECT_EQ(outcome.status, 3) << outcome.out;
  EXPECT_EQ(sizing_in(outcome)["proof"], "failed");
  EXPECT_EQ(sizing_in(outcome)["limit_bytes"], nullptr);
  EXPECT_THAT(outcome.report["tunings"][0]["message"].get<std::string>(), HasSubstr("for want of memory"));
}

TEST(Peak, WithoutACgroupSaysSoAndALeakGetsNoLimitEvenIfAllowed) {
  const Sandbox folder;
  folder.write("soak.yaml", "workloads:\n" + scenario("heaps", "leak", 4096, "rate: 2000, allow: [leak]") +
                                "  - {name: parse, builtin: parser, rate: 100}\n");
  const SoakOutcome outcome =
      rerun_in(folder, "tune", "soak.yaml --goal peak --allocators glibc --duration 12s");
  EXPECT_EQ(outcome.status, 1) << outcome.out << outcome.err;
  EXPECT_EQ(outcome.report["tunings"][0]["outcome"], "leaks");
  EXPECT_EQ(sizing_in(outcome), nullptr);
  EXPECT_EQ(outcome.report["tunings"][1]["sizing"]["proof"], "no_cgroup");
  EXPECT_THAT(outcome.report["tunings"][1]["message"].get<std::string>(),
              HasSubstr("the limit is not proved"));
}

TEST(Peak, OnlyTheProgramIsInItsCgroupAndAKillLeavesNone) {
  const std::optional<fs::path> place = cgroup_place();
  if (!place) GTEST_SKIP() << "no cgroup can be made here";
  const Sandbox folder;
  Program program(heapsoak_command({"tune", "--goal", "peak", "--out", "out", "--duration", "20s", "--load",
                                    "sleep 100", "--", test_program("peaks")}),
                  folder.path());
  const std::string prefix = fmt::format("heapsoak-trial-{}-", program.pid());
  const auto own_cgroup = [&] {
    for (const fs::directory_entry& entry : fs::directory_iterator(*place)) {
      if (entry.path().filename().native().starts_with(prefix)) return entry.path();
    }
    return fs::path();
  };
  int looks_with_program = 0;
  ASSERT_TRUE(eventually([&] {
    const std::string members = try_read_file(own_cgroup() / "cgroup.procs").value_or("");
    EXPECT_LE(std::ranges::count(members, '\n'), 1);
    return !members.empty() && ++looks_with_program > 20;
  }));
  program.stop(SIGKILL);
  EXPECT_TRUE(eventually([&] { return own_cgroup().empty(); }));
}

}  // namespace
}  // namespace heapsoak::test
