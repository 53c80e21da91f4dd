#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>

#include "base/proc.hpp"
#include "base/text.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// Time is no part of most of these tests, and a busy machine must not decide them.
const std::string any_time = " --max-slowdown 900%";

SoakOutcome tune(const std::string& flags, const Words& command) {
  return rerun_in(Sandbox(), "tune", flags, command);
}

SoakOutcome tune_config(const std::string& config, const std::string& flags) {
  const Sandbox folder;
  folder.write("soak.yaml", config);
  return rerun_in(folder, "tune", "soak.yaml " + flags);
}

const Json& tuning_of(const SoakOutcome& outcome) {
  if (outcome.report.is_null()) throw std::runtime_error(outcome.err);
  return outcome.report.at("tunings").at(0);
}

const std::string pinned_spike = R"(
calls: 100
workloads:
  - name: spike
    pattern:
      pools:
        rows: {count: 50_000, size: 1KiB, prefill: false}
        pin: {count: 1, size: 2KiB, prefill: false}
      phases:
        - once: true
          steps: [fill: rows, alloc: pin, {free: rows, pick: all}]
        - steps: {idle: 4ms}
)";

TEST(Tune, FindsTheSettingOfACommandAndItsLinesWorkWithoutHeapsoak) {
  const Sandbox folder;
  const SoakOutcome outcome = rerun_in(folder, "tune", "--duration 20s --allocators glibc --name job",
                                       {test_program("batches"), "fussy"});
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  const Json& best = tuning_of(outcome)["recommendation"];
  ASSERT_FALSE(best.is_null()) << outcome.out;
  EXPECT_EQ(best["env"], Json({{"GLIBC_TUNABLES", "glibc.malloc.mmap_threshold=32768"}}));
  EXPECT_EQ(best["purge_every_seconds"], nullptr);
  EXPECT_EQ(best["time_ratio"], nullptr);
  EXPECT_EQ(tuning_of(outcome)["same_allocator"], best);
  EXPECT_NEAR(tuning_of(outcome)["baseline"]["resident_bytes"].get<double>(), 26 * megabyte, 3 * megabyte);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("== job."), HasSubstr("Time was not judged"),
                                 HasSubstr("Dropped glibc with trim_threshold"), HasSubstr("SIGABRT")));
  EXPECT_THAT(outcome.err, HasSubstr("best so far"));

  const Program pasted({"sh", "-c", "exec env " + best["paste"]["shell"].get<std::string>()});
  EXPECT_TRUE(eventually([&] {
    const std::string status = try_read_file(fmt::format("/proc/{}/status", pasted.pid())).value_or("");
    const double resident = std::atof(status.c_str() + status.find("VmRSS:") + 6) * 1024;
    return status.find("batches") != std::string::npos && status.find("(sleeping)") != std::string::npos &&
           std::abs(resident - best["resident_bytes"].get<double>()) < megabyte;
  }));
  const SoakOutcome configured =
      soak(fmt::format("{}\nworkloads: [{{name: job, command: ['{}', endless]}}]",
                       best["paste"]["heapsoak"].get<std::string>(), test_program("batches")),
           "--duration 1s");
  EXPECT_LT(configured.cell("job", "tuned")["resident_bytes"], 8 * megabyte);

  const std::string first = folder.read("out/report.json");
  EXPECT_EQ(heapsoak_in(folder, "report out").out, outcome.out);
  EXPECT_EQ(folder.read("out/report.json"), first);
}

TEST(Tune, APatternGetsAPurgeWhereNoSettingHelps) {
  const SoakOutcome outcome = tune_config(pinned_spike, "--duration 40s --allocators glibc" + any_time);
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  const Json& best = tuning_of(outcome)["recommendation"];
  EXPECT_EQ(best["purge_every_seconds"], 0.1) << outcome.out;
  EXPECT_LT(best["resident_bytes"], 20 * megabyte);
  EXPECT_GT(best["peak_resident_bytes"], 50 * megabyte);
  EXPECT_GT(best["time_ratio"], 0);
  EXPECT_THAT(outcome.out, HasSubstr("call malloc_trim(0)"));
}

TEST(Tune, TrialsLastUntilLateWasteHasAppearedAndAPurgeNeedsNoCode) {
  const SoakOutcome outcome =
      tune("--duration 35s --allocators glibc", {test_program("peaks"), "late", "500"});
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  const Json& best = tuning_of(outcome)["recommendation"];
  ASSERT_FALSE(best.is_null()) << outcome.out;
  EXPECT_LT(best["resident_bytes"], 16 * megabyte);
  for (const char* place : {"shell", "systemd", "dockerfile", "kubernetes"})
    EXPECT_THAT(best["paste"][place].get<std::string>(),
                AllOf(HasSubstr("/libheapsoak-purge.so"), HasSubstr("HEAPSOAK_PURGE_SECONDS")));
  const Program pasted({"sh", "-c", "exec env " + best["paste"]["shell"].get<std::string>()});
  EXPECT_TRUE(eventually([&] {
    const std::string status = try_read_file(fmt::format("/proc/{}/status", pasted.pid())).value_or("");
    return proc_bytes(status, "VmHWM") > 40 * megabyte && proc_bytes(status, "VmRSS") < 8 * megabyte;
  }));
}

TEST(Tune, AnAllocatorOfAConfigCanHaveAPurge) {
  const std::string allocators = R"(
allocators:
  - {name: glibc}
  - {name: purged, base: glibc, env: {HEAPSOAK_PURGE_SECONDS: "0.05"}}
  - {name: tc, base: tcmalloc, env: {HEAPSOAK_PURGE_SECONDS: "0.05"}})";
  const SoakOutcome outcome =
      soak(fmt::format("{}{}  - {{name: job, command: ['{}', late, '0']}}\n", allocators,
                       pinned_spike.substr(pinned_spike.find("\nworkloads")), test_program("peaks")),
           "--duration 12s");
  for (const char* workload : {"job", "spike"}) {
    EXPECT_GT(outcome.cell(workload, "glibc")["resident_bytes"], 45 * megabyte) << workload;
    for (const char* allocator : {"purged", "tc"})
      EXPECT_LT(outcome.cell(workload, allocator)["resident_bytes"], 25 * megabyte) << workload << allocator;
  }
}

TEST(Tune, WasteThatComesAfterTheFirstSoakIsNoReasonToChangeNothing) {
  const SoakOutcome outcome =
      tune("--duration 20s --allocators glibc", {test_program("peaks"), "late", "2800"});
  EXPECT_EQ(outcome.status, 3) << outcome.out;
  EXPECT_EQ(tuning_of(outcome)["best_so_far"]["purge_every_seconds"], 0.1) << outcome.out;
}

TEST(Tune, AHealthyProgramChangesNothing) {
  const SoakOutcome outcome = tune("--duration 12s --allocators glibc", {test_program("batches"), "lean"});
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_EQ(tuning_of(outcome)["recommendation"], nullptr);
  EXPECT_THAT(outcome.out, HasSubstr("Change nothing"));
}

TEST(Tune, AStaticProgramIsNotToldToChangeNothingButStillGetsALimit) {
  const Words command{test_program("batches_static"), "endless"};
  const SoakOutcome untried = tune("--duration 5s", command);
  EXPECT_EQ(untried.status, 3) << untried.out;
  EXPECT_EQ(tuning_of(untried)["outcome"], "not_known");
  const SoakOutcome sized = tune("--duration 5s --goal peak", command);
  EXPECT_EQ(sized.status, 0) << sized.out;
  EXPECT_GT(tuning_of(sized)["sizing"]["limit_bytes"], 24 * megabyte);
}

TEST(Tune, NoSettingHelpsALeakOrACrash) {
  const SoakOutcome leak =
      tune_config("workloads:\n" + scenario("heaps", "leak", 4096, "rate: 2000"), "--duration 10s");
  EXPECT_EQ(leak.status, 1) << leak.out;
  EXPECT_EQ(tuning_of(leak)["outcome"], "leaks");
  EXPECT_THAT(leak.out, AllOf(HasSubstr("no allocator or setting helps"), HasSubstr("heaps.c")));
  const SoakOutcome crash = tune("--duration 1m", {"sh", "-c", "kill -SEGV $$"});
  EXPECT_EQ(crash.status, 1);
  EXPECT_EQ(tuning_of(crash)["outcome"], "fails");
}

TEST(Tune, TooShortOrInterruptedIsExit3WithWhatThereIs) {
  EXPECT_EQ(tune("--duration 1s", {test_program("batches"), "endless"}).status, 3);
  const Sandbox folder;
  Program program(heapsoak_command({"tune", "--out", "out", "--duration", "30s", "--",
                                    test_program("batches"), "endless"}),
                  folder.path());
  ASSERT_TRUE(eventually([&] { return program.err().find("less memory") != std::string::npos; }));
  const SoakOutcome outcome = with_report(program.stop(SIGINT), folder);
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(tuning_of(outcome)["recommendation"], nullptr);
  EXPECT_LT(tuning_of(outcome)["best_so_far"]["resident_bytes"], 10 * megabyte);
  EXPECT_THAT(outcome.out, HasSubstr("not confirmed"));
}

TEST(Tune, AFindingEndsWithACommandThatRuns) {
  const Sandbox folder;
  const SoakOutcome found = exec_in(
      folder, "--duration 1s --allocators jemalloc --env MALLOC_CONF=dirty_decay_ms:-1 --env COLOUR=red",
      {test_program("holdings"), "waste"}, {"--load", "sh -c 'sleep 1'"});
  const std::size_t start = found.out.find("heapsoak tune ");
  ASSERT_NE(start, std::string::npos) << found.out;
  const std::string line = found.out.substr(start, found.out.find('\n', start) - start);
  EXPECT_THAT(line,
              AllOf(HasSubstr("--from jemalloc"), HasSubstr(R"(COLOUR="$COLOUR")"), Not(HasSubstr("red "))));
  const Outcome ran = run_program(
      {"sh", "-c",
       fmt::format("'{}' tune --duration 1s --out again {}", heapsoak_command({}).front(), line.substr(14))},
      folder.path());
  EXPECT_EQ(ran.status, 3) << ran.err;
  EXPECT_EQ(Json::parse(folder.read("again/report.json"))["tunings"][0]["baseline"]["allocator"], "jemalloc");
}

TEST(Tune, RefusesWhatItCannotDo) {
  for (const auto& [flags, cause] : {std::pair("--goal size", "none of memory, peak and time"),
                                     {"--max-slowdown fast", "--max-slowdown"},
                                     {"--from jemaloc", "did you mean 'jemalloc'"},
                                     {"soak.yaml", "either a CONFIG"}}) {
    const SoakOutcome outcome = tune(flags, {"true"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
  EXPECT_THAT(tune_config(pinned_spike, "--load true").err, HasSubstr("--load is for a program"));
}

Json compared(const Words& more, const std::string& duration = "2s") {
  const Sandbox folder;
  Words words{"compare", "--out", "out", "--allocators", "glibc,mimalloc", "--duration", duration};
  words.insert(words.end(), more.begin(), more.end());
  const SoakOutcome outcome = with_report(run_program(heapsoak_command(words), folder.path()), folder);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(heapsoak_in(folder, "report out").out, outcome.out);
  return outcome.report.at("comparisons").at(0);
}

TEST(EqualWork, IsAWholeRunOrARunOfTheLoadAndHasNoProbe) {
  const Json whole =
      compared({"--", "sh", "-c",
                fmt::format("! grep -q libheapsoak /proc/$$/maps && '{}' work 20", test_program("batches"))});
  EXPECT_EQ(whole["unit"], "whole_runs");
  EXPECT_GE(whole["rows"][1]["processes"], 5);
  EXPECT_GT(whole["rows"][1]["cpu_seconds"]["value"], 0.002);
  EXPECT_GT(whole["rows"][1]["against_baseline"]["value"], 0);
  const Json loaded = compared({"--load", "sleep 0.05", "--", test_program("batches"), "lean"});
  EXPECT_EQ(loaded["unit"], "load_runs");
  EXPECT_GE(loaded["rows"][0]["median_seconds"]["value"], 0.05 * loaded["length"].get<double>());
}

TEST(EqualWork, IsNotWhatEndsByTheClockOrNever) {
  const Json timed = compared({"--", test_program("batches"), "clock", "2000"}, "8s");
  EXPECT_EQ(timed["rows"][1]["against_baseline"], nullptr);
  EXPECT_THAT(timed["advice"][0]["message"].get<std::string>(),
              AllOf(HasSubstr("by the clock"), HasSubstr("fixed amount of work")));
  const Json endless = compared({"--", test_program("batches"), "endless"});
  EXPECT_EQ(endless["rows"][0]["median_seconds"], nullptr);
  EXPECT_GT(endless["rows"][0]["resident_bytes"], 20 * megabyte);
}

std::string said_of(const std::string& allocator, const std::string& workload = "builtin: compute") {
  const Sandbox folder;
  folder.write("soak.yaml", fmt::format("allocators: [{{name: own, {}}}]\nworkloads: [{{name: w, {}}}]",
                                        allocator, workload));
  const Outcome outcome = run_program(heapsoak_command({"check", "soak.yaml"}), folder.path());
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.err;
}

TEST(Settings, OneThatDoesNotTakeEffectIsNamed) {
  // Newer versions ignore a number with a suffix, and older ones only the suffix.
  constexpr bool ignores_all = __GLIBC_PREREQ(2, 39);
  const char* one_mega = ignores_all ? "glibc reads it as 0;" : "glibc reads it as 1;";
  const char* many_kilo = ignores_all ? "glibc reads it as 0;" : "glibc reads it as 128;";
  for (const auto& [allocator, warning] :
       {std::pair("base: glibc, env: {GLIBC_TUNABLES: glibc.malloc.trim_threshold=1M}", one_mega),
        {"base: glibc, env: {MALLOC_MMAP_THRESHOLD_: 128k}", many_kilo},
        {"base: glibc, env: {MALLOC_TOP_PAD: 0}", "did you mean 'MALLOC_TOP_PAD_'"},
        {"base: glibc, env: {GLIBC_TUNABLES: glibc.malloc.mxfast=1024}", "the most is 160"},
        {"base: glibc, env: {GLIBC_TUNABLES: arena_max=2}", "'arena_max' is not a setting"},
        {"base: glibc, env: {MALLOC_ARENA_MAX: 2, GLIBC_TUNABLES: glibc.malloc.arena_max=4}",
         "'MALLOC_ARENA_MAX=2' does not take effect"},
        {"base: jemalloc, env: {MALLOC_CONF: 'tcache_max:1073741824'}", "jemalloc reads it as 8388608"},
        {"base: mimalloc, env: {MIMALLOC_PURGE_DELAI: 0}", "'MIMALLOC_PURGE_DELAI' is not a setting"},
        {"base: tcmalloc, env: {TCMALLOC_AGGRESSIVE_DECOMMIT: 'on'}", "tcmalloc reads it as 0"},
        {"base: tcmalloc, env: {TCMALLOC_MAX_TOTAL_THREAD_CACHE_BYTES: 16M}", "=16M' does not take effect"}})
    EXPECT_THAT(said_of(allocator), HasSubstr(warning));
  EXPECT_THAT(said_of("base: glibc", "command: 'true', env: {MALLOC_TRIM_THRESHOLD_: 1M}"),
              HasSubstr(one_mega));
}

TEST(Settings, ThoseThatDoAreNot) {
  for (
      const char* allocator :
      {"base: glibc, env: {MALLOC_ARENA_MAX: 2, GLIBC_TUNABLES: 'glibc.malloc.top_pad=0x1000:glibc.pthread.rseq=0:glibc.malloc.mxfast=0'}",
       "base: jemalloc, env: {MALLOC_CONF: 'background_thread:true,dirty_decay_ms:-1,lg_tcache_max:16,thp:never'}",
       "base: mimalloc, env: {MIMALLOC_EAGER_COMMIT: 'on'}",
       "base: tcmalloc, env: {TCMALLOC_RELEASE_RATE: 2.5, TCMALLOC_AGGRESSIVE_DECOMMIT: 'true', TCMALLOC_SKIP_SBRK: 1}"})
    EXPECT_EQ(said_of(allocator), "") << allocator;
}

}  // namespace
}  // namespace heapsoak::test
