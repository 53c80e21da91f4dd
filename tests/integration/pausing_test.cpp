// No job may cause an error that the program could not see bare.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>
#include <sstream>
#include <thread>

#include "base/descendants.hpp"
#include "inspect/frozen_process.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string disturbance_in(const Sandbox& folder) { return try_read_file(folder / "disturbed").value_or(""); }

bool is_alive(pid_t pid) { return !read_process_stat(pid).value_or(ProcessStat{.is_dead = true}).is_dead; }

bool has_started_its_threads(const Program& program) {
  return eventually([&] { return threads_of(program.pid()).size() > 20; });
}

TEST(Freeze, IsNeededSinceAPlainStopDisturbs) {
  const Sandbox folder;
  Program program({test_program("unretrying")}, folder.path());
  ASSERT_TRUE(eventually([&] {
    ::kill(program.pid(), SIGSTOP);
    ::kill(program.pid(), SIGCONT);
    return !is_alive(program.pid());
  }));
  EXPECT_EQ(program.wait().status, 1);
}

TEST(Freeze, CutsNoCallShortAndShowsNoParentAStop) {
  const Sandbox folder;
  Program program({test_program("unretrying"), "30"}, folder.path());
  ASSERT_TRUE(has_started_its_threads(program));
  const pid_t child = Descendants(program.pid()).find().at(0).pid;
  int freezes = 0;
  for (; is_alive(program.pid()); std::this_thread::sleep_for(3ms)) {
    freezes += while_frozen(program.pid(), [](const auto&) {}) ? 1 : 0;
    while_frozen(child, [](const auto&) {});
  }
  EXPECT_EQ(program.wait().status, 0);
  EXPECT_EQ(disturbance_in(folder), "");
  EXPECT_GT(freezes, 5);
}

TEST(Freeze, HoldsEveryThreadAndLetsASignalThroughAfterwards) {
  const Sandbox folder;
  Program program({test_program("unretrying")}, folder.path());
  ASSERT_TRUE(has_started_its_threads(program));
  EXPECT_TRUE(while_frozen(program.pid(), [&](const std::vector<FrozenThread>& threads) {
    EXPECT_EQ(threads.size(), threads_of(program.pid()).size());
    for (const FrozenThread& thread : threads)
      EXPECT_THAT(try_read_file(fmt::format("/proc/{}/status", thread.id)).value_or(""),
                  HasSubstr("tracing stop"));
    ::kill(program.pid(), SIGTERM);
  }));
  ASSERT_TRUE(eventually([&] { return !is_alive(program.pid()); }));
  EXPECT_EQ(disturbance_in(folder), "");
}

TEST(Pausing, OfExplainScansAndPurgesUnnoticed) {
  const Sandbox folder;
  const SoakOutcome run = rerun_in(folder, "explain", "--duration 4s", {test_program("unretrying")});
  EXPECT_EQ(disturbance_in(folder), "");
  const Json& explanation = run.report.at("explanations").at(0);
  EXPECT_EQ(explanation["lost_bytes"], 0) << run.out;
  EXPECT_TRUE(explanation["purgeable_bytes"].is_number()) << run.out;
  EXPECT_THAT(run.err.substr(0, run.err.find("Soaking")),
              HasSubstr("starts and stops unretrying many times"));
}

TEST(Pausing, OfTuneTellsFixedWorkUnnoticed) {
  const Sandbox folder;
  const SoakOutcome run =
      rerun_in(folder, "tune", "--duration 25s --allocators glibc", {test_program("unretrying"), "15"});
  EXPECT_EQ(disturbance_in(folder), "");
  EXPECT_NE(run.status, 1) << run.out;
  EXPECT_THAT(run.out, Not(HasSubstr("could not be paused")));
  EXPECT_THAT(run.err.substr(0, run.err.find("Soaking")),
              HasSubstr("starts and stops unretrying many times"));
}

TEST(Profiler, OfPythonTakesNoSignalThatTheProgramWaitsFor) {
  const Sandbox folder;
  folder.write("waits.py",
               "import os, signal, time\nsignal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])\n"
               "while True:\n  os.kill(os.getpid(), signal.SIGUSR1)\n  time.sleep(0.01)\n"
               "  signal.sigwait([signal.SIGUSR1])\n");
  const SoakOutcome run = rerun_in(folder, "explain", "--duration 6s", {"/usr/bin/python3", "waits.py"});
  EXPECT_THAT(run.err, HasSubstr("the profiler of Python"));
  EXPECT_THAT(run.out, Not(HasSubstr("In the second run, the process")));
}

TEST(Profiler, OfPythonSamplesABusyProgramAndWeighsItsBlocksRight) {
  const Sandbox folder;
  folder.write("busy.py", R"(import sys, time, tracemalloc
kept = []
while tracemalloc.is_tracing() and len(kept) < 300_000:
    kept.append(bytes(60 + len(kept) % 40))
    passing = bytearray(10)
    passing += bytes(900)
if kept:
    traces = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, __file__)]).traces
    truth = sum(map(sys.getsizeof, kept)) + sys.getsizeof(kept)
    with open("figures", "w") as file:
        print(len(traces) / len(kept), sum(each.size for each in traces) / truth, file=file)
else:
    time.sleep(60)
)");
  const SoakOutcome run = rerun_in(folder, "explain", "--duration 30s", {"python3", "busy.py"});
  double share_traced = 1;
  double weight = 0;
  std::istringstream(folder.read("figures")) >> share_traced >> weight;
  EXPECT_LT(share_traced, 0.9) << run.out;
  EXPECT_NEAR(weight, 1, 0.05);
}

TEST(Profiler, OfPythonHasNoThreadWhileTheProgramForks) {
  const Sandbox folder;
  folder.write(
      "forks.py",
      "import os, time\nthreads = []\n"
      "os.register_at_fork(before=lambda: threads.append(len(os.listdir('/proc/self/task'))))\n"
      "while max(threads, default=1) == 1:\n  os.wait() if os.fork() else os._exit(0)\n  time.sleep(0.05)\n"
      "open('disturbed', 'w')\n");
  const SoakOutcome run = rerun_in(folder, "explain", "--duration 6s", {"/usr/bin/python3", "forks.py"});
  EXPECT_THAT(run.err, HasSubstr("the profiler of Python"));
  EXPECT_FALSE(fs::exists(folder / "disturbed"));
}

TEST(Profiler, OfJavaPrintsNothingAndAKillLeavesNothingInTmpdir) {
  const Sandbox folder;
  const Sandbox temporary;
  folder.write("Quiet.java", "class Quiet { public static void main(String[] words) {} }");
  ASSERT_EQ(
      run_program({"javac", "-d", ".", "Quiet.java", test_program("Planted.java")}, folder.path()).status, 0);
  Words command = heapsoak_command(
      {"explain", "--out", "a b,c", "--duration", "9s", "--", "sh", "-c",
       "java -Xlog:disable Quiet >>printed 2>&1; echo $? >>printed; exec java Planted none"});
  command.insert(command.begin(), {"env", "TMPDIR=" + temporary.path().string()});
  Program program(command, folder.path());
  EXPECT_TRUE(eventually([&] { return try_read_file(folder / "printed").value_or("").size() >= 4; }));
  program.stop(SIGKILL);
  EXPECT_EQ(folder.read("printed"), "0\n0\n");
  EXPECT_TRUE(fs::is_empty(temporary.path()));
}

TEST(Profiler, OfNodeIsLeftOutUnderItsPermissionModel) {
  const std::string help = run_program({"node", "--help"}).out;
  const std::string flag =
      help.find(" --permission") != std::string::npos ? "--permission" : "--experimental-permission";
  if (help.find(flag) == std::string::npos) GTEST_SKIP() << "Node has a permission model from version 20";
  const SoakOutcome run =
      rerun_in(Sandbox(), "explain", "--duration 4s", {"node", flag, "-e", "setInterval(() => {}, 10)"});
  EXPECT_THAT(run.out,
              AllOf(HasSubstr("permission model"), Not(HasSubstr("In the second run, the process"))));
}

}  // namespace
}  // namespace heapsoak::test
