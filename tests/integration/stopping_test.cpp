// How a command is ended.
#include <gmock/gmock.h>

#include <csignal>

#include "base/error.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// A master with a worker. Each notes what happens to it, and the master takes its time to end.
constexpr const char* master_and_worker = R"(
import os, signal, sys, time
def note(text):
    with open("events", "a") as events:
        events.write(text + "\n")
def end(number, frame):
    note(f"{role} got {signal.Signals(number).name}")
    if role == "master":
        time.sleep(float(sys.argv[1]))
        os.kill(worker, signal.SIGKILL)
        note("master is done")
    os._exit(0)
signal.signal(signal.SIGTERM, end)
signal.signal(signal.SIGINT, end)
role = "worker"
worker = os.fork()
if worker != 0:
    role = "master"
    note("started")
    print("ready", flush=True)
while True:
    bytes(1000)
    time.sleep(0.01)
)";

struct Stop : testing::Test {
  Stop() { folder.write("server.py", master_and_worker); }

  Sandbox folder;
};

TEST_F(Stop, EndsTheLoadFirstAndThenTheMasterAloneAndStartsItOnce) {
  folder.write("load.sh", "trap 'echo load ended >>events; exit' TERM; while :; do sleep 0.05; done");
  const SoakOutcome run = exec_in(
      folder, "--allocators glibc --duration 3s --checks budget --ready output:ready --stop-signal INT",
      {"/usr/bin/python3", "server.py", "3"}, {"--load", "sh load.sh"});
  EXPECT_EQ(run.status, 0) << run.out;
  EXPECT_EQ(folder.read("events"), "started\nload ended\nmaster got SIGINT\nmaster is done\n");
}

TEST_F(Stop, ReachesAProgramUnderAShellInATrialStart) {
  folder.write("soak.yaml",
               "workloads: [{name: a, command: sh -c 'python3 server.py 3; true', ready: 'output:ready'}]");
  EXPECT_EQ(heapsoak_in(folder, "check soak.yaml").status, 0);
  EXPECT_EQ(folder.read("events"), "started\nmaster got SIGTERM\nmaster is done\n");
}

TEST_F(Stop, SaysSoIfTheProgramHadToBeKilled) {
  const std::string config =
      "workloads: [{name: a, command: python3 server.py 600, ready: 'output:ready', stop: {timeout: 500ms}}]";
  const SoakOutcome run = soak_in(folder, config, "--allocators glibc --duration 2s --checks budget");
  const auto says_so = AllOf(HasSubstr("500 ms after SIGTERM"), HasSubstr("was killed"));
  EXPECT_THAT(run.out, says_so);
  EXPECT_THAT(heapsoak_in(folder, "check soak.yaml").err, says_so);
}

TEST(Daemon, GivesAProgramItsTimeToStop) {
  LiveSoak daemon("serve", "workloads: [{name: a, command: python3 server.py 5, ready: 'output:ready'}]",
                  "--allocators glibc",
                  [](const Sandbox& folder) { folder.write("server.py", master_and_worker); });
  daemon.folder().write("events", "");
  EXPECT_EQ(daemon.stop(SIGTERM).status, 0);
  EXPECT_EQ(daemon.folder().read("events"), "master got SIGTERM\nmaster is done\n");
}

TEST_F(Stop, ThatCrashesTheProgramIsAFinding) {
  const SoakOutcome run = exec_in(
      folder, "--allocators glibc --duration 1s --checks budget --ready output:ready",
      {"sh", "-c", "ulimit -c 0; trap 'kill -SEGV $$' TERM; echo ready; while :; do sleep 0.05; done"});
  EXPECT_THAT(kinds(run.cell("sh")), ElementsAre("crash")) << run.out;
  EXPECT_THAT(run.out, HasSubstr("while it was ending"));
}

TEST_F(Stop, AProgramThatIsNeverReadyIsStartedOnceAndLeavesNoRun) {
  for (int again = 1; again <= 2; ++again) {
    const SoakOutcome run =
        exec_in(folder, "--allocators glibc,jemalloc --ready output:never --ready-timeout 300ms --history h",
                {"sh", "-c", "echo started >>events; sleep 600"});
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr("was not ready after"));
    EXPECT_EQ(std::ranges::count(folder.read("events"), '\n'), again);
    EXPECT_FALSE(fs::is_symlink(folder / "h/latest"));
  }
}

TEST_F(Stop, RefusesASignalThatItDoesNotKnow) {
  const SoakOutcome run = exec_in(folder, "--stop-signal STOP", {"true"});
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, AllOf(HasSubstr("--stop-signal"), HasSubstr("TERM, INT"), Not(HasSubstr("Soaking"))));
}

}  // namespace
}  // namespace heapsoak::test
