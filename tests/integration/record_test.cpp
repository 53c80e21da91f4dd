// `record` and `import` on real programs, and on the logs that real tools write of them.
#include <gmock/gmock.h>

#include <csignal>

#include "base/text.hpp"
#include "support/soak.hpp"
#include "support/traces.hpp"

namespace heapsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using trace::Ending;
using trace::Step;

class Recording : public testing::Test {
 protected:
  // $HEAPSOAK and $RECORDED are the two programs.
  static Words shell_command(const std::string& line) {
    return {"env",
            "HEAPSOAK=" + heapsoak_command({}).front(),
            "RECORDED=" + test_program("recorded"),
            "bash",
            "-c",
            line};
  }
  Outcome shell(const std::string& line) { return run_program(shell_command(line), folder.path()); }
  Outcome record(const std::string& scenario) {
    return shell("$HEAPSOAK record -o t -- $RECORDED " + scenario);
  }
  trace::Summary summary(const std::string& name = "t") { return summary_of(folder / name); }

  std::vector<TracedRequest> own_requests(const std::string& name = "t") {
    std::vector<TracedRequest> requests = requests_in(folder / name);
    // libstdc++ sets one of those two sizes aside for exceptions.
    std::erase_if(requests, [](const TracedRequest& each) {
      return each.size < 7001 || each.size == 72704 || each.size == 73728;
    });
    return requests;
  }

  // As in "m7001", with the first letter of the step.
  Words own_steps() {
    Words steps;
    for (const TracedRequest& each : own_requests())
      steps.push_back(fmt::format("{}{}{}", "mcarf"[static_cast<int>(each.step)], each.size,
                                  each.alignment != 0 ? fmt::format("/{}", each.alignment) : ""));
    return steps;
  }

  bool has_requests() { return fs::exists(folder / "t") && fs::file_size(folder / "t") > 1000; }

  Sandbox folder;
};

TEST_F(Recording, HasEveryRequestInOrderUnderEveryAllocator) {
  for (const std::string preload : {"", "libjemalloc.so.2", "libmimalloc.so.2", "libtbbmalloc_proxy.so.2"}) {
    const Outcome run = shell("LD_PRELOAD=" + preload + " $HEAPSOAK record -o t -- $RECORDED every_function");
    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_EQ(join(own_steps(), " "),
              "m7001 c7002 a7003/256 a7040/64 f7040 a7005/4096 f7005 r700006 f7003 f700006")
        << preload;
    EXPECT_EQ(summary().ending, Ending::complete);
  }
}

TEST_F(Recording, OrdersBlocksThatThreadsPassAround) {
  ASSERT_EQ(record("swap 200000").status, 0);
  const trace::Totals totals = summary().totals;
  EXPECT_EQ(totals.unmatched_frees, 0);
  EXPECT_EQ(totals.missed_frees, 0);
  EXPECT_EQ(totals.threads, 5);
  EXPECT_LT(totals.live_bytes, 7001);
  std::map<std::uint64_t, std::set<std::uint64_t>> sizes_by_thread;
  std::map<Step, long> counts;
  for (const TracedRequest& each : own_requests()) {
    ++counts[each.step];
    if (each.step == Step::malloc) sizes_by_thread[each.thread].insert(each.size);
  }
  EXPECT_EQ(counts[Step::malloc], 800'000);
  EXPECT_EQ(counts[Step::free], 800'000);
  EXPECT_THAT(sizes_by_thread, testing::AllOf(testing::SizeIs(4),
                                              testing::Each(testing::Pair(testing::_, testing::SizeIs(1)))));
}

TEST_F(Recording, GivesEachProcessATraceAndMissesNothing) {
  const Outcome run = shell("$HEAPSOAK record -o t -- " + test_program("relatives") + " 1000");
  ASSERT_EQ(run.status, 0) << run.err;
  std::multiset<long> counts;
  for (const char* name : {"t", "t.1", "t.2", "t.3", "t.4"}) {
    counts.insert(std::ranges::count_if(requests_in(folder / name), [](const TracedRequest& each) {
      return each.step == Step::malloc && each.size == 100;
    }));
    EXPECT_EQ(summary(name).ending, Ending::complete) << name;
  }
  EXPECT_THAT(counts, ElementsAre(1000, 1000, 1000, 2000, 5000));
  EXPECT_FALSE(fs::exists(folder / "t.5"));
}

TEST_F(Recording, HasCoarseTimes) {
  ASSERT_EQ(record("pause 1500").status, 0);
  const std::vector<TracedRequest> requests = own_requests();
  ASSERT_EQ(requests.size(), 2);
  EXPECT_GE(requests[1].milliseconds, 750);
  EXPECT_LT(requests[0].milliseconds, requests[1].milliseconds);
}

TEST_F(Recording, LeavesTheProgramItsStreamsAndItsStatus) {
  const Outcome run = shell("echo in | $HEAPSOAK record -o t -- sh -c 'cat; exit 7'");
  EXPECT_EQ(run.out, "in\n");
  EXPECT_EQ(run.status, 7);
}

TEST_F(Recording, OfAKilledProgramHasItsLastRequest) {
  const Outcome run = record("killed 5000");
  EXPECT_EQ(run.status, 128 + SIGKILL);
  EXPECT_THAT(run.err, HasSubstr("was killed, and its trace is usable"));
  EXPECT_EQ(summary().ending, Ending::killed);
  EXPECT_EQ(own_requests().size(), 5000);
}

TEST_F(Recording, OnAFullDiskIsUsableAndLetsTheProgramFinish) {
  const Outcome run =
      shell("ulimit -f 64; $HEAPSOAK record -o t -- sh -c '$RECORDED swap 400000 && echo done'");
  EXPECT_EQ(run.status, 2);
  EXPECT_EQ(run.out, "done\n");
  EXPECT_THAT(run.err, HasSubstr("t.1: cannot write: File too large"));
  EXPECT_EQ(summary("t.1").ending, Ending::none);
  const SoakOutcome replay =
      soak_in(folder, "workloads: [{name: w, trace: t.1}]", "--allocators glibc --checks budget --calls 50");
  EXPECT_EQ(replay.status, 0) << replay.err;
  EXPECT_EQ(replay.report["workloads"][0]["trace"]["ending"], "cut_short");
  EXPECT_THAT(replay.out, HasSubstr("cut short"));
}

TEST_F(Recording, ThatIsKilledLeavesTheProgramRunning) {
  Program recorder(
      shell_command(
          "exec $HEAPSOAK record -o t -- sh -c '$RECORDED serve & wait; $RECORDED swap 100000; : >done'"),
      folder.path());
  ASSERT_TRUE(eventually([&] { return fs::exists(folder / "t.1") && fs::file_size(folder / "t.1") > 1000; }));
  ::kill(recorder.pid(), SIGKILL);
  folder.write("stop", "");
  EXPECT_TRUE(eventually([&] { return fs::exists(folder / "done"); }));
  EXPECT_EQ(summary("t.1").ending, Ending::none);
  EXPECT_GT(own_requests("t.1").size(), 0);
}

TEST_F(Recording, PassesSignalsOn) {
  Program recorder(shell_command("exec $HEAPSOAK record -o t -- $RECORDED serve"), folder.path());
  ASSERT_TRUE(eventually([&] { return has_requests(); }));
  EXPECT_EQ(recorder.stop(SIGTERM).status, 128 + SIGTERM);
  EXPECT_EQ(summary().ending, Ending::killed);
}

TEST_F(Recording, EndsAfterItsDurationWhileTheProgramGoesOn) {
  Program recorder(shell_command("exec $HEAPSOAK record -o t --duration 1s -- $RECORDED serve"),
                   folder.path());
  ASSERT_TRUE(eventually([&] { return recorder.err().find("goes on unrecorded") != std::string::npos; }));
  EXPECT_EQ(summary().ending, Ending::stopped);
  folder.write("stop", "");
  EXPECT_EQ(recorder.wait().status, 0);
}

TEST_F(Recording, KeepsAnEarlierTraceAndRefusesWhatItCannotRecord) {
  record("killed 10");
  record("killed 20");
  EXPECT_EQ(own_requests("t.old").size(), 10);
  for (const auto& [line, cause] : std::map<std::string, std::string>{
           {"-o t -- " + test_program("behaviours_static"), "cannot be recorded"},
           {"-o t -- ./missing", "missing"},
           {"-o t", "needs a program"},
           {"-o no/folder/t -- touch ran", "no/folder/t: cannot write"}}) {
    const Outcome run = shell("$HEAPSOAK record " + line);
    EXPECT_EQ(run.status, 2) << line;
    EXPECT_THAT(run.err, HasSubstr(cause));
  }
  EXPECT_EQ(own_requests().size(), 20);
  EXPECT_FALSE(fs::exists(folder / "ran"));
}

TEST_F(Recording, ByMtraceImports) {
  folder.write("start.c",
               "#include <mcheck.h>\n__attribute__((constructor)) static void start(void) { mtrace(); }\n");
  compile_library(folder, {"start.c", "-o", "start.so"});
  const Outcome run = shell(
      "MALLOC_TRACE=log LD_PRELOAD=libc_malloc_debug.so.0:./start.so $RECORDED every_function &&"
      "$HEAPSOAK import log -o t --json");
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(join(own_steps(), " "), "m7001 m7002 m7003 m7040 f7040 m7005 f7005 r700006 f7003 f700006");
  EXPECT_EQ(Json::parse(run.out)["peak_live_bytes"], 7002 + 7003 + 700006);
  EXPECT_EQ(Json::parse(run.out)["final_live_bytes"], 7002);
}

TEST_F(Recording, ByHeaptrackImportsOnlyIfItIsRaw) {
  const Outcome raw =
      shell("heaptrack --raw -o log $RECORDED leak 160 >&2 && $HEAPSOAK import - -o t <log.raw.*");
  ASSERT_EQ(raw.status, 0) << raw.err;
  const Words steps = own_steps();
  EXPECT_EQ(std::ranges::count(steps, "m7001"), 160);
  EXPECT_EQ(std::ranges::count(steps, "f7001"), 160);
  EXPECT_EQ(std::ranges::count(steps, "m7002"), 10);
  const Outcome interpreted =
      shell("heaptrack -o cooked $RECORDED leak 160 >&2; $HEAPSOAK import cooked.* -o u");
  EXPECT_EQ(interpreted.status, 2);
  EXPECT_THAT(interpreted.err, HasSubstr("heaptrack --raw PROGRAM"));
  EXPECT_FALSE(fs::exists(folder / "u"));
}

}  // namespace
}  // namespace heapsoak::test
