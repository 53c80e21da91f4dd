// A pass needs evidence that a program worked, survived, was seen and is level.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>

#include "base/text.hpp"
#include "support/running_service.hpp"

namespace heapsoak::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const std::string fates = test_program("fates");

SoakOutcome meet(Words fate, const std::string& flags = "--duration 5s") {
  fate.insert(fate.begin(), fates);
  return exec("--allocators glibc " + flags, fate);
}

const Json& only_cell(const SoakOutcome& run) { return run.cells().at(0); }

Words outcomes_of(const SoakOutcome& run, const std::string& rule) {
  Words outcomes;
  for (const Json& decision : only_cell(run)["decisions"]) {
    if (decision["rule"] == rule) outcomes.push_back(decision["outcome"]);
  }
  return outcomes;
}

const std::string curl_loop = "sh -c 'while curl -s http://127.0.0.1:{port}/; do :; done'";

SoakOutcome serve(const std::string& how, const std::string& load) {
  return exec("--allocators glibc --duration 4s", {test_program("prefork"), "{port}", how}, {"--load", load});
}

TEST(APass, StatesItsBoundAndItsDecisions) {
  const Sandbox folder;
  const SoakOutcome run = exec_in(folder, "--allocators glibc --duration 4s", {fates, "idle"});
  ASSERT_EQ(run.status, 0) << run.out;
  EXPECT_THAT(run.out, HasSubstr(format_bytes(only_cell(run)["growth_bound_bytes_per_hour"]) + " an hour"));
  std::set<std::string> claims;
  for (const Json& decision : only_cell(run)["decisions"]) claims.insert(decision["claim"]);
  EXPECT_THAT(claims, ElementsAre("level", "seen", "survived", "worked"));
  const heapsoak::test::Outcome why =
      run_program(heapsoak_command({"report", "out", "--why"}), folder.path());
  EXPECT_THAT(why.out, testing::ContainsRegex("level +leak|level +low_points +live +pass"));
}

TEST(ItWorked, NotIfItsRepliesAreErrors) {
  for (const char* how : {"errors", "split", "stream"}) {
    const SoakOutcome run = serve(how, curl_loop);
    EXPECT_EQ(run.status, 3) << run.out;
    EXPECT_THAT(outcomes_of(run, "replies"), ElementsAre("inconclusive")) << how;
  }
  EXPECT_THAT(outcomes_of(serve("ok", curl_loop), "replies"), ElementsAre("pass"));
}

TEST(ItWorked, NotIfItsLoadNeverConnects) {
  const SoakOutcome run = serve("ok", "sleep 0.2");
  EXPECT_EQ(run.status, 3) << run.out;
  EXPECT_THAT(outcomes_of(run, "load_reaches"), ElementsAre("inconclusive"));
}

TEST(ItWorked, ByAFileThatItFollowsButNotByDatagramsThatNeverCome) {
  const auto reach_of = [](const std::string& script, const std::string& load) {
    const Sandbox folder;
    folder.write("log", "");
    return outcomes_of(
        exec_in(folder, "--allocators glibc --duration 6s --ready output:ready",
                {"/usr/bin/python3", "-uc", "import socket, time\n" + script}, {"--load", load}),
        "load_reaches");
  };
  EXPECT_THAT(reach_of("admin = socket.create_server(('127.0.0.1', 0)); log = open('log'); print('ready')\n"
                       "while True: log.read(); time.sleep(0.1)",
                       "sh -c 'echo line >> log; sleep 0.1'"),
              ElementsAre("note"));
  EXPECT_THAT(
      reach_of(
          "port = socket.socket(type=socket.SOCK_DGRAM); port.bind(('127.0.0.1', 0)); print('ready'); port.recv(9)",
          "sleep 99"),
      ElementsAre("inconclusive"));
}

TEST(ItWorked, NotIfAStrangerServesItsLoad) {
  const LiveSoak stranger("run", calls_config("allocate", 1, "rate: 10"),
                          "--allocators glibc --duration 1h --checks budget");
  const SoakOutcome run = exec("--allocators glibc --duration 4s", {fates, "idle"},
                               {"--load", "sh -c 'curl -s " + stranger.url("/-/healthy") + "; sleep 0.1'"});
  EXPECT_EQ(run.status, 3) << run.out;
  EXPECT_THAT(only_cell(run)["inconclusive_because"].dump(),
              HasSubstr(fmt::format("port {}", stranger.port())));
}

TEST(ItWorked, NotIfItServesUnderHalfOfItsBaselinesWork) {
  const Sandbox folder;
  const auto night = [&](const char* how) {
    folder.write("serve.sh", fmt::format("exec {} $1 {}", test_program("prefork"), how));
    folder.write(
        "soak.yaml",
        fmt::format(
            "allocators: [glibc]\nworkloads: [{{name: web, command: 'sh serve.sh {{port}}', load: {}}}]",
            Json(curl_loop).dump()));
    return heapsoak_in(folder, "run soak.yaml --duration 4s --history nights --listen off");
  };
  night("ok");
  const SoakOutcome run = night("slow");
  EXPECT_EQ(run.status, 3) << run.out;
  EXPECT_THAT(outcomes_of(run, "work_served"), ElementsAre("inconclusive"));
}

TEST(ItWorked, NotIfItsThreadsWaitForEachOther) {
  const SoakOutcome run = meet({"locking", "crosswise"});
  EXPECT_THAT(failing_kinds(only_cell(run)), ElementsAre("hang")) << run.out;
  EXPECT_THAT(failing_kinds(only_cell(meet({"locking-apart"}))), ElementsAre("hang"));
  EXPECT_THAT(failing_kinds(only_cell(meet({"locking"}))), IsEmpty());
}

TEST(ItSurvived, NotIfItsWorkersKeepFailing) {
  for (const char* end : {"fail", "killed", "piped"}) {
    const SoakOutcome run = meet({"workers", end}, "--duration 6s");
    ASSERT_THAT(failing_kinds(only_cell(run)), ElementsAre("crash")) << run.out;
    EXPECT_EQ(failing_findings(only_cell(run))[0]["process"], "fates");
  }
  for (const Words& fate : {Words{"workers", "stopped"}, Words{"helpers"}})
    EXPECT_THAT(failing_kinds(only_cell(meet(fate))), IsEmpty()) << fate.back();
}

TEST(ItSurvived, AndALeakInRecycledWorkersIsShownWithItsSite) {
  const SoakOutcome run = meet({"workers", "leaky"}, "--duration 8s");
  ASSERT_THAT(kinds(only_cell(run)), Contains("leak")) << run.out;
  EXPECT_THAT(run.out, HasSubstr("keep_from_request (fates.c:"));
}

TEST(ItSurvived, NotIfItCrashesWhileItIsExplained) {
  const SoakOutcome run = rerun_in(Sandbox(), "explain", "--allocators glibc --duration 8s",
                                   {fates, "crashes-when-run-again", "mark"});
  EXPECT_EQ(run.status, 1) << run.out;
  EXPECT_THAT(outcomes_of(run, "second_run"), ElementsAre("fail"));
  EXPECT_THAT(run.out, Not(HasSubstr("othing to blame")));
}

TEST(ItSurvived, NotIfItIsWatchedAndEndsInAnErrorOrAKill) {
  for (const auto& [end, is_crash] :
       {std::pair{"1", true}, {"KILL", true}, {"143", false}, {"TERM", false}}) {
    const Sandbox folder;
    const Program service({fates, "exits", end}, folder.path());
    ASSERT_TRUE(eventually([&] { return !service.out().empty(); }));
    LiveSoak daemon("serve", fmt::format("workloads: [{{name: it, process: {{pid: {}}}}}]", service.pid()));
    ASSERT_TRUE(eventually([&] { return daemon.value("resident_bytes", "it") > 0; }));
    EXPECT_EQ(daemon.value("cell_filling", "it"), 1);
    if (std::isdigit(*end) != 0) folder.write("end", "");
    if (std::isdigit(*end) == 0) ::kill(service.pid(), *end == 'K' ? SIGKILL : SIGTERM);
    ASSERT_TRUE(eventually([&] { return daemon.value("cell_up", "it") == 0; })) << end;
    EXPECT_EQ(daemon.has_finding("crash", "it"), is_crash) << end;
  }
}

TEST(ItWasSeen, WithTheFilesThatItHasWrittenToATmpfs) {
  for (const auto& [fate, keeps] : {std::pair{"keeps-files", true}, {"rotates-files", false}}) {
    const fs::path folder = fmt::format("/dev/shm/heapsoak-test-{}", ::getpid());
    fs::create_directory(folder);
    const SoakOutcome run = meet({fate, folder});
    fs::remove_all(folder);
    EXPECT_THAT(outcomes_of(run, "shared_memory"),
                keeps ? testing::Matcher<Words>(Contains("fail")) : Not(Contains("fail")))
        << run.out;
  }
}

TEST(ItWasSeen, WithWhatAShellRedirectsThereAndWithSystemVSegments) {
  const fs::path memory = fmt::format("/dev/shm/heapsoak-test-{}", ::getpid());
  fs::create_directory(memory);
  const SoakOutcome shell =
      exec("--allocators glibc --duration 6s",
           {"bash", "-c",
            R"(cd "$0"; for ((i = 0; ; ++i)); do head -c 200000 /dev/zero > $i; sleep 0.05; done)", memory});
  fs::remove_all(memory);
  EXPECT_THAT(outcomes_of(shell, "shared_memory"), Contains("fail")) << shell.out;
  const Sandbox folder;
  const SoakOutcome segments = meet({"keeps-segments", folder / "ids"});
  run_program({"xargs", "-a", folder / "ids", "-n1", "ipcrm", "-m"});
  EXPECT_THAT(outcomes_of(segments, "shared_memory"), Contains("fail")) << segments.out;
}

TEST(ItWasSeen, WithSuchFilesFromOutsideIfItHasACgroupToItself) {
  const LimitedCgroup cgroup(fmt::format("heapsoak-files-{}", ::getpid()), gib);
  if (cgroup.folder().empty()) GTEST_SKIP() << "no cgroup can be made here";
  const fs::path folder = fmt::format("/dev/shm/heapsoak-test-{}", ::getpid());
  fs::create_directory(folder);
  const SoakOutcome run = [&] {
    const RunningService service({"sh", "-c", R"(echo $$ > "$0/cgroup.procs"; echo ready; exec "$@")",
                                  cgroup.folder(), fates, "keeps-files", folder});
    return watch_in(Sandbox(), {service.id(), "--duration", "8s"});
  }();
  fs::remove_all(folder);
  EXPECT_THAT(outcomes_of(run, "shared_memory"), Contains("fail")) << run.out;
}

TEST(ItWasSeen, NotThroughTheClientOfAnEngine) {
  const Sandbox folder;
  fs::copy_file(fates, folder / "docker");
  const SoakOutcome run = exec_in(folder, "--allocators glibc --duration 3s", {"./docker", "idle", "run"});
  EXPECT_EQ(run.status, 3) << run.out;
  EXPECT_THAT(outcomes_of(run, "engine_client"), ElementsAre("inconclusive"));
}

TEST(ItIsLevel, NotIfOneOfItsProgramsLeaksWhateverItsName) {
  const Sandbox folder;
  fs::copy_file(test_program("leaky"), folder / "node1");
  const SoakOutcome run = exec_in(
      folder, "--allocators glibc --duration 8s",
      {"sh", "-c",
       "./node1 plain 200000 1 & exec /usr/bin/python3 -c 'import time; held = b\"x\" * 400_000_000; time.sleep(99)'"});
  ASSERT_THAT(failing_kinds(only_cell(run)), ElementsAre("leak")) << run.out;
  const Json leak = failing_findings(only_cell(run))[0];
  EXPECT_EQ(leak["process"], "node1");
  EXPECT_THAT(leak["advice"].get<std::string>(), Not(HasSubstr("Python")));
}

TEST(ItIsLevel, ForEachOfTwoScriptsOfOneName) {
  const Sandbox folder;
  for (const char* each : {"a", "b"}) {
    fs::create_directory(folder / each);
    folder.write(fs::path(each) / "main.py", "import time; time.sleep(99)");
  }
  exec_in(folder, "--allocators glibc --duration 3s",
          {"sh", "-c", "(cd a; exec /usr/bin/python3 main.py) & cd b; exec /usr/bin/python3 main.py"});
  EXPECT_THAT(sql(folder, "SELECT json_extract(state, '$.program.groups') FROM processes"),
              HasSubstr("python3 main.py (2)"));
}

TEST(ItIsLevel, NotIfAnArrayThatItTouchesWillNotFitItsLimit) {
  const SoakOutcome too_large = meet({"array", "280"}, "--duration 5s --memory-limit 200MiB");
  ASSERT_THAT(failing_kinds(only_cell(too_large)), ElementsAre("growth")) << too_large.out;
}

TEST(ItIsLevel, ThoughItsPointersAreHidden) {
  for (const char* place : {"epoll", "disguised"}) {
    const SoakOutcome run = rerun_in(Sandbox(), "explain", "--allocators glibc --duration 10s",
                                     {fates, "hidden-pointers", place});
    EXPECT_EQ(run.status, 0) << run.out;
    EXPECT_THAT(run.report["explanations"][0]["leaks"], IsEmpty());
  }
}

TEST(ItIsLevel, BelowItsCeilingThoughItsPointersAreOdd) {
  const SoakOutcome run = rerun_in(Sandbox(), "explain", "--allocators glibc --duration 10s --ceiling 1GiB",
                                   {fates, "odd-pointers"});
  EXPECT_EQ(run.status, 0) << run.out;
  EXPECT_EQ(run.report["explanations"][0]["lost_bytes"], 0);
}

TEST(ManyPrograms, AreJudgedInABoundedNumberOfGroups) {
  const Sandbox folder;
  std::string script = fates + " crowd 300 &";
  for (int copy = 0; copy < 30; ++copy) {
    fs::copy_file("/bin/sleep", folder / fmt::format("sleep{}", copy));
    script += fmt::format(" ./sleep{} 99 &", copy);
  }
  const SoakOutcome run = exec_in(folder, "--allocators glibc --duration 5s", {"sh", "-c", script + " wait"});
  EXPECT_GT(only_cell(run)["program"]["processes_seen"], 330);
  EXPECT_EQ(trim(sql(folder, "SELECT count(DISTINCT program) FROM group_samples")), "16");
}

}  // namespace
}  // namespace heapsoak::test
