// `watch`, on processes that the test starts and heapsoak does not.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <list>

#include "base/descendants.hpp"
#include "base/proc.hpp"
#include "base/text.hpp"
#include "support/running_service.hpp"
#include "support/system.hpp"

namespace heapsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Watch : public testing::Test {
  void SetUp() override {
    if (::geteuid() != 0 && trim(try_read_file("/proc/sys/kernel/yama/ptrace_scope").value_or("0")) != "0")
      GTEST_SKIP() << "under Yama, only root may read a process that it did not start";
  }
};

std::string notes_of(const SoakOutcome& run) { return run.cells().at(0)["notes"].dump(); }

TEST_F(Watch, NamesTheClassesThatLeakAndKeepsNoData) {
  const RunningService service({"env", "DATABASE_URL=private-url",
                                "GLIBC_TUNABLES=glibc.malloc.arena_max=2:glibc.malloc.mxfast=64",
                                test_program("watched"), "sessions", "private-argument"});
  const Sandbox folder;
  const SoakOutcome run = watch_in(folder, {service.id(), "--duration", "8s"});
  EXPECT_EQ(run.status, 1) << run.out << run.err;
  const Json& cell = run.cell("watched");
  ASSERT_THAT(failing_kinds(cell), ElementsAre("leak")) << run.out;
  const Json& piles = cell["program"]["piles"];
  ASSERT_EQ(piles.size(), 2) << piles;
  EXPECT_EQ(piles[0]["class"], "Session");
  EXPECT_EQ(piles[1]["class"], "Token");
  EXPECT_NEAR(piles[0]["blocks"].get<double>() / piles[1]["blocks"].get<double>(), 1, 0.05);
  EXPECT_THAT(cell["findings"][0]["message"].get<std::string>(), HasSubstr("more `Session`"));
  EXPECT_THAT(
      cell["findings"][0]["advice"].get<std::string>(),
      HasSubstr(
          "heapsoak explain --allocators glibc --env GLIBC_TUNABLES=glibc.malloc.arena_max=2:glibc.malloc.mxfast=64"));
  EXPECT_EQ(cell["allocations"], nullptr);
  EXPECT_LT(run.out.find("heap, in use"), run.out.find("verdict"));
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(folder / "out")) {
    if (!file.is_regular_file()) continue;
    EXPECT_EQ(read_file(file, gib).find("private-"), std::string::npos) << file;
  }
  EXPECT_THAT(run.out + run.err, Not(HasSubstr("private-")));
  EXPECT_THAT(heapsoak_in(folder, "report out").out, HasSubstr("more `Session`"));
}

TEST_F(Watch, TellsFragmentationFromAFullCacheAndReadsDescendants) {
  const RunningService holes({test_program("watched"), "holes"});
  const RunningService shell(
      {"sh", "-c", "setpriv --pdeathsig KILL \"$0\" steady; true", test_program("watched")});
  const SoakOutcome run =
      watch_in(Sandbox(), {holes.id(), shell.id(), "--duration", "10s", "--memory-limit", "1MiB"});
  EXPECT_THAT(failing_kinds(run.cell("watched")), ElementsAre("fragmentation")) << run.out;
  EXPECT_EQ(run.cell("sh")["verdict"], "pass") << run.out;
  EXPECT_EQ(run.cell("sh")["program"]["processes"], 2);
  EXPECT_NEAR(run.cell("sh")["live_bytes"].get<double>(), 9 * megabyte, megabyte);
}

TEST_F(Watch, AgreesWithMallinfoWhileThreadsAllocate) {
  const Sandbox folder;
  const RunningService service({test_program("watched"), "threads", folder / "in-use"});
  const SoakOutcome run = watch_in(folder, {service.id(), "--duration", "3s"});
  const std::string seen = sql(folder, "SELECT avg(live_bytes) FROM samples WHERE calls > 1000");
  EXPECT_NEAR(std::atof(seen.c_str()) / std::stod(folder.read("in-use")), 1, 0.05) << run.out;
}

// Any signal, stop or trace would wake a process that sleeps for good, and any page that came would be a
// fault of its own or show in its tables.
TEST_F(Watch, GlancesAtALargeProcessBetweenItsLooks) {
  const RunningService service({test_program("watched"), "large", "512"});
  const Sandbox folder;
  const SoakOutcome run = watch_in(folder, {service.id(), "--duration", "6s"});
  EXPECT_THAT(failing_kinds(run.cells().at(0)), ElementsAre()) << run.out;
  EXPECT_EQ(trim(sql(folder,
                     "SELECT count(*) > count(held_bytes), min(resident_bytes) > 0.99 * max(resident_bytes), "
                     "count(descriptors) = count(*), min(mappings) = max(mappings) FROM samples")),
            "1|1|1|1");
}

TEST_F(Watch, LeavesTheProcessAsItWasHoweverItEnds) {
  const RunningService service({test_program("watched"), "large", "32"});
  const auto state = [&] {
    const std::string status = read_file(fmt::format("/proc/{}/status", service.id()), mib);
    Words fields;
    for (const char* key : {"State", "TracerPid", "VmHWM", "VmRSS", "VmPTE", "SigPnd", "ShdPnd",
                            "voluntary_ctxt_switches", "nonvoluntary_ctxt_switches"})
      fields.emplace_back(proc_field(status, key).value());
    return fields;
  };
  ASSERT_TRUE(eventually([&] { return state().front().starts_with('S'); }));
  const Words before = state();
  for (const int signal : {SIGINT, SIGKILL}) {
    const Sandbox folder;
    Program watch(heapsoak_command(
                      {"watch", service.id(), "--listen", "off", "--out", "out", "--memory-limit", "1MiB"}),
                  folder.path());
    ASSERT_TRUE(eventually([&] {
      return fs::exists(folder / "out/run.db") &&
             std::atoi(sql(folder, "SELECT count(*) FROM samples").c_str()) > 30;
    }));
    const std::vector<pid_t> watchers = children_of(watch.pid());
    const SoakOutcome run = with_report(watch.stop(signal), folder);
    EXPECT_TRUE(eventually(
        [&] { return read_process_stat(watchers.at(0)).value_or(ProcessStat{.is_dead = true}).is_dead; }));
    EXPECT_EQ(state(), before);
    if (signal == SIGKILL) continue;
    EXPECT_EQ(run.status, 0) << run.out;
    EXPECT_NEAR(run.cell("watched")["live_bytes"].get<double>(), 97 * megabyte, megabyte);
    EXPECT_NEAR(run.cell("watched")["resident_account"]["live_bytes"].get<double>(), 33 * megabyte,
                3 * megabyte)
        << run.cell("watched")["resident_account"];
  }
}

TEST_F(Watch, UnderAnotherAllocatorItGivesTheTrendAndSaysWhatIsMissing) {
  const RunningService service(
      {"env", has_mimalloc_3() ? "LD_PRELOAD=libmimalloc.so.3" : "LD_PRELOAD=libmimalloc.so.2",
       test_program("watched"), "sessions"});
  const SoakOutcome run = watch_in(Sandbox(), {service.id(), "--duration", "12s"});
  EXPECT_THAT(failing_kinds(run.cell("watched", "mimalloc")), ElementsAre("growth")) << run.out;
  EXPECT_EQ(run.cells()[0]["live_bytes"], nullptr);
  EXPECT_THAT(notes_of(run), HasSubstr("it has mimalloc"));
}

TEST_F(Watch, BeingRefusedIsNoError) {
  if (::geteuid() != 0) GTEST_SKIP() << "only root can start a process as another user";
  const RunningService service({"setpriv", "--reuid=12345", "sh", "-c", "echo ready; exec sleep 600"});
  const Sandbox folder;
  Words command =
      heapsoak_command({"watch", service.id(), "--duration", "4s", "--listen", "off", "--out", "out"});
  command.insert(command.begin(), {"setpriv", "--bounding-set=-sys_ptrace", "--inh-caps=-sys_ptrace"});
  const SoakOutcome run = with_report(run_program(command, folder.path()), folder);
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_GT(run.cells().at(0)["resident_bytes"], 0);
  EXPECT_THAT(notes_of(run), HasSubstr("CAP_SYS_PTRACE"));
}

TEST_F(Watch, AProcessThatHasGoneEndsItsCell) {
  const RunningService batch({test_program("watched"), "batch"});
  const RunningService crash({test_program("watched"), "crash"});
  const SoakOutcome run = watch_in(Sandbox(), {batch.id(), crash.id()});
  EXPECT_EQ(run.cells().at(0)["verdict"], "inconclusive") << run.out;
  EXPECT_THAT(run.cells().at(0)["inconclusive_because"].dump(), HasSubstr("until it exited"));
  EXPECT_THAT(failing_kinds(run.cells().at(1)), testing::Contains("crash")) << run.out;
}

TEST_F(Watch, AFollowedJobThatExitsIsInDoubtAndAServerHasLeaked) {
  const std::string mark = fmt::format("mark-{}", ::getpid());
  const Words ways{"job", "server"};
  std::list<RunningService> services;
  std::string config = "workloads:\n";
  for (const std::string& way : ways) {
    // The shell does not collect it, so the exit status can be read on any kernel.
    services.emplace_back(
        Words{"sh", "-c", R"("$0" "$1" "$2-$1" & exec sleep 600)", test_program("watched"), way, mark});
    config += fmt::format("- {{name: {0}, process: {{match: 'watched [a-z]+ {1}-{0}$'}}}}\n", way, mark);
  }
  LiveSoak soak("run", config, "--duration 200s");
  const auto comes_true_of_both = [&](const std::function<bool(const Json&)>& holds) {
    return eventually(
        [&] {
          return std::ranges::all_of(ways, [&](const std::string& way) { return holds(soak.cell(way)); });
        },
        std::chrono::seconds(100));
  };
  ASSERT_TRUE(comes_true_of_both([](const Json& cell) { return failing_kinds(cell) == Words{"leak"}; }));
  for (const RunningService& each : services) ::kill(children_of(std::stoi(each.id())).at(0), SIGUSR1);
  ASSERT_TRUE(comes_true_of_both([](const Json& cell) { return cell["state"] != "running"; }));
  for (const std::string& way : ways)
    services.emplace_back(Words{test_program("watched"), "steady", fmt::format("{}-{}", mark, way)});
  ASSERT_TRUE(comes_true_of_both([](const Json& cell) { return cell["restarts"] == 1; }));
  // The successor is steady, so only what the first job did can keep the cell in doubt.
  ASSERT_TRUE(
      eventually([&] { return soak.cell("job")["memory_trend"] == "steady"; }, std::chrono::seconds(60)));
  const Json job = soak.cell("job");
  EXPECT_EQ(job["verdict"], "inconclusive") << job;
  EXPECT_THAT(job["inconclusive_because"].dump(), HasSubstr("until it exited"));
  const SoakOutcome run = soak.stop(SIGINT);
  EXPECT_THAT(failing_kinds(run.cell("server")), ElementsAre("leak")) << run.out;
}

TEST_F(Watch, AJobWhoseHeapCannotBeReadIsInDoubtToo) {
  const RunningService job({"env", "LD_PRELOAD=libjemalloc.so.2", test_program("watched"), "batch"});
  const SoakOutcome run = watch_in(Sandbox(), {job.id(), "--duration", "20s"});
  EXPECT_EQ(run.cells().at(0)["verdict"], "inconclusive") << run.out;
}

TEST_F(Watch, NamesAClassThatHasNoTypeInformation) {
  const RunningService service({test_program("watched_without_rtti"), "sessions"});
  EXPECT_THAT(watch_in(Sandbox(), {service.id(), "--duration", "8s"}).out, HasSubstr("more `Session`"));
}

TEST_F(Watch, ServeWaitsForAPatternAndFollowsItThroughARestart) {
  const std::string mark = fmt::format("mark-{}", ::getpid());
  LiveSoak daemon("serve",
                  fmt::format("workloads: [{{name: web, process: {{match: 'watched [a-z]+ {}$'}}}}]", mark));
  const auto cell = [&] { return daemon.cell("web", "unknown"); };
  EXPECT_TRUE(eventually([&] { return cell()["notes"].dump().find("is not running") != std::string::npos; }));
  {
    const RunningService leaking({test_program("watched"), "sessions", mark});
    EXPECT_TRUE(
        eventually([&] { return daemon.has_finding("leak", "web", "unknown"); }, std::chrono::seconds(150)));
  }
  const RunningService fixed({test_program("watched"), "steady", mark});
  EXPECT_TRUE(
      eventually([&] { return cell()["findings"].dump().find("Before a restart") != std::string::npos; }));
  EXPECT_TRUE(
      eventually([&] { return daemon.value("live_bytes", "web", "unknown").value_or(0) > 8 * megabyte; }));
  EXPECT_THAT(cell()["notes"].dump(), HasSubstr("Its allocator is now glibc"));
  EXPECT_EQ(daemon.stop(SIGTERM).status, 0);
}

TEST_F(Watch, ReportsALoopOfKillsInAUnitsCgroup) {
  const LimitedCgroup cgroup(fmt::format("heapsoak-test-{}.service", ::getpid()), 64 * mib);
  if (cgroup.folder().empty()) GTEST_SKIP() << "no cgroup can be made here";
  const RunningService manager(
      {"sh", "-c", R"(while :; do sh -c 'echo $$ > "$0/cgroup.procs"; exec "$1" hog' "$0" "$1"; done)",
       cgroup.folder(), test_program("watched")});
  const SoakOutcome run = watch_in(
      Sandbox(), {"--unit", cgroup.folder().stem(), "--cgroup", cgroup.folder(), "--duration", "15s"});
  ASSERT_EQ(run.report.value("cells", Json()).size(), 2) << run.err;
  for (const Json& cell : run.cells()) {
    EXPECT_THAT(cell["findings"].dump(), HasSubstr("loop of kills for want of memory")) << run.out;
    EXPECT_GE(cell["restarts"], 2);
  }
  EXPECT_THAT(run.out, HasSubstr("of a limit of 64.0 MiB"));
}

TEST_F(Watch, RunsBesideOtherWorkloadsAndTakesNoStalePidFile) {
  const RunningService service({test_program("watched"), "steady"});
  const Sandbox folder;
  const fs::path pidfile = folder.write("web.pid", "\xEF\xBB\xBF" + service.id() + "\r\n");
  const std::string config =
      "allocators: [glibc]\nworkloads:\n  - {name: web, process: {pidfile: web.pid}}\n  - {name: parse, builtin: parser}\n";
  const SoakOutcome run = soak_in(folder, config, "--duration 4s");
  EXPECT_GT(run.cell("parse")["calls"], 0);
  EXPECT_GT(run.cell("web")["live_bytes"], 8 * megabyte) << run.out;
  fs::last_write_time(pidfile, fs::last_write_time(pidfile) - std::chrono::hours(1));
  EXPECT_THAT(watch_in(Sandbox(), {"--pidfile", pidfile}).err,
              HasSubstr("no process is running for the pid file"));
}

TEST_F(Watch, BadInputNamesItsCause) {
  for (const auto& [arguments, cause] : std::vector<std::pair<Words, std::string>>{
           {{}, "needs a process id"},
           {{"nginx"}, "'nginx' is no process id"},
           {{"--match", "(("}, "is no regular expression"},
           {{"--match", "no-such-[p]rogram"}, "no process is running for the pattern"},
           {{"--unit", "no-such"}, "the unit no-such.service"}}) {
    const SoakOutcome run = watch_in(Sandbox(), arguments);
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr(cause));
  }
  EXPECT_THAT(soak("workloads: [{name: a, process: {pid: 1, unit: b}}]").err,
              HasSubstr("it takes one of pid"));
  const Sandbox folder;
  folder.write("soak.yaml", fmt::format("workloads: [{{name: a, process: {{pid: {}}}}}]", ::getpid()));
  for (const char* verb : {"tune", "explain", "compare"})
    EXPECT_THAT(heapsoak_in(folder, std::string(verb) + " soak.yaml").err, HasSubstr("only watched"));
}

}  // namespace
}  // namespace heapsoak::test
