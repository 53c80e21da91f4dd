// Traces as workloads.
#include <gmock/gmock.h>

#include <csignal>
#include <random>

#include "base/text.hpp"
#include "support/comparison.hpp"
#include "support/made_program.hpp"
#include "support/soak.hpp"
#include "support/system.hpp"

namespace heapsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using trace::RequestKind;

class Replaying : public testing::Test {
 protected:
  void record(const std::string& scenario) {
    const Outcome run =
        heapsoak_in(folder, fmt::format("record -o t -- {} {}", test_program("recorded"), scenario));
    ASSERT_EQ(run.status, 0) << run.err;
  }

  void write(const std::function<void(trace::Ledger&)>& make_requests) {
    trace::Ledger ledger = ledger_for(folder / "t");
    make_requests(ledger);
    ledger.writer().flush(trace::Ending::complete);
  }

  // A second of 2,048 blocks, of which every other one is freed.
  void write_plain() {
    write([](trace::Ledger& ledger) {
      for (std::uint64_t block = 1; block <= 2048; ++block) {
        ledger.take({.address = 16 * block, .size = 100});
        if (block % 2 == 0) ledger.take({.kind = RequestKind::free, .address = 16 * block});
        ledger.advance_to(block * 1000 / 2048);
      }
    });
  }

  static std::string config(const std::string& more = "") {
    return "workloads:\n  - {name: w, trace: t, " + more + "}\n";
  }

  long calls_per_lap(const std::string& text = config()) {
    folder.write("lap.yaml", text);
    std::string said = heapsoak_in(folder, "check lap.yaml --allocators glibc").out;
    std::erase(said, ',');
    return std::stol(said.substr(said.find("A lap is ") + 9));
  }

  SoakOutcome soak_laps(long laps, const std::string& flags, const std::string& text = config()) {
    fs::remove_all(folder / "out");
    return soak_in(folder, text, fmt::format("--calls {} {}", laps * calls_per_lap(text), flags));
  }

  Sandbox folder;
};

TEST_F(Replaying, MakesExactlyTheTracesRequests) {
  const MadeProgram program(7, 50'000, 12, 14);
  write_trace(program, folder / "t");
  std::map<trace::Step, long> steps;
  for (const TracedRequest& each : program.expected) ++steps[each.step];
  const long allocations = 50'000 - steps[trace::Step::free];
  const Words allocators = allocators_that_survive_aligned_blocks();
  const SoakOutcome run = soak_laps(3, "--checks budget --allocators " + join(allocators, ","));
  ASSERT_EQ(run.cells().size(), allocators.size()) << run.err;
  EXPECT_EQ(run.status, 0) << run.out;
  const long left_over = allocations - steps[trace::Step::realloc] - steps[trace::Step::free];
  for (const Json& cell : run.cells()) {
    EXPECT_EQ(cell["allocations"], 3 * allocations) << cell["allocator"];
    EXPECT_EQ(cell["frees"], 3 * allocations - left_over) << cell["allocator"];
    EXPECT_EQ(cell["replay"]["laps"], 3);
  }
}

std::string with_witness(const std::string& config) {
  return fmt::format("allocators: [{{name: witness, library: '{}'}}]\n{}", test_module("witness_allocator"),
                     config);
}

TEST_F(Replaying, KeepsWhichOfHundredsOfThreadsFreesWhat) {
  record("crowd 400");
  const SoakOutcome run = soak_laps(4, "--checks budget", with_witness(config()));
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_EQ(run.report["workloads"][0]["trace"]["threads"], 401);
}

TEST_F(Replaying, LeavesAThreadItsOwnBlocksAndTouchesThem) {
  const auto kinds_if_freed_by_its_thread = [&](std::uint64_t size) {
    write([&](trace::Ledger& ledger) {
      for (const RequestKind kind : {RequestKind::malloc, RequestKind::free}) {
        for (std::uint64_t thread = 1; thread <= 20; ++thread)
          ledger.take({.kind = kind, .thread = thread, .address = 16 * thread, .size = size});
      }
    });
    return kinds(soak_laps(3, "--checks budget", with_witness(config())).cell("w", "witness"));
  };
  EXPECT_THAT(kinds_if_freed_by_its_thread(7002), IsEmpty());
  EXPECT_THAT(kinds_if_freed_by_its_thread(70003), IsEmpty());
  EXPECT_THAT(kinds_if_freed_by_its_thread(7001), ElementsAre("crash"));
}

TEST_F(Replaying, ALeakyRecordingIsReportedApartAndLoopingInventsNoLeak) {
  record("leak 40000");
  const SoakOutcome run = soak_laps(40, "--allocators glibc,mimalloc");
  for (const Json& cell : run.cells()) {
    EXPECT_THAT(kinds(cell), testing::Not(testing::Contains("leak"))) << run.out;
    EXPECT_EQ(cell["replay"]["recording_trend"], "rising");
    EXPECT_NEAR(cell["replay"]["recording_growth_bytes_per_lap"].get<double>(), 2500 * 7002, 200'000);
    // Leftovers go as fast as the next lap's come.
    EXPECT_NEAR(cell["peak_live_bytes"].get<double>(), 2500 * 7002, 3e6);
  }
  EXPECT_EQ(run.cell("w")["verdict"], "pass") << run.out;
  EXPECT_THAT(run.out, HasSubstr("Inside the recording, live bytes grow"));
  EXPECT_THAT(run.out, HasSubstr("A replay cannot show"));
}

TEST_F(Replaying, ASteadyRecordingPassesUnderEveryAllocator) {
  ASSERT_EQ(
      heapsoak_in(folder, fmt::format("record -o t -- {} 1 100000", test_program("replace_blocks"))).status,
      0);
  const SoakOutcome run = soak_laps(40, "");
  EXPECT_EQ(run.status, 0) << run.out;
  for (const Json& cell : run.cells()) EXPECT_EQ(cell["replay"]["recording_trend"], "steady") << run.out;
}

// Aligned buffers among small records, as in config/cases/aligned-fixed-size.yaml.
TEST_F(Replaying, ShowsWhichAllocatorATraceBloats) {
  if (!glibc_fragments_under_aligned_churn()) GTEST_SKIP() << no_aligned_fragmentation;
  write([](trace::Ledger& ledger) {
    std::mt19937_64 random(1);
    std::set<std::uint64_t> live;
    for (int round = 0; round < 5000; ++round) {
      const std::uint64_t buffer = 1 + random() % 64;
      const std::uint64_t record = 1000 + random() % 20'000;
      for (const std::uint64_t address : {buffer, record}) {
        if (!live.insert(address).second) ledger.take({.kind = RequestKind::free, .address = address});
      }
      ledger.take({.address = record, .size = 16 + random() % 112});
      ledger.take({.kind = RequestKind::aligned, .alignment_bits = 6, .address = buffer, .size = 64 * kib});
    }
  });
  const SoakOutcome run = soak_laps(20, "--allocators glibc,tcmalloc");
  EXPECT_THAT(kinds(run.cell("w")), testing::Contains(testing::AnyOf("bloat", "fragmentation"))) << run.out;
  EXPECT_THAT(kinds(run.cell("w", "tcmalloc")), IsEmpty()) << run.out;
}

TEST_F(Replaying, FindsAnAllocatorThatGrowsFromLapToLap) {
  const auto memory_trend_with = [&](std::uint64_t size) {
    write([&](trace::Ledger& ledger) {
      for (int block = 0; block < 200; ++block) {
        ledger.take({.address = 16, .size = size});
        ledger.take({.kind = RequestKind::free, .address = 16});
      }
    });
    return soak_laps(40, "", with_witness(config())).cell("w", "witness")["memory_trend"];
  };
  EXPECT_EQ(memory_trend_with(7004), "rising");
  EXPECT_EQ(memory_trend_with(7005), "steady");
}

TEST_F(Replaying, SaysHowMuchRecordedTimeItStoodFor) {
  write_plain();
  const SoakOutcome run = soak_laps(120, "--allocators glibc");
  EXPECT_EQ(run.cell("w")["replay"]["recorded_seconds"], 120);
  for (const char* report : {"report.md", "report.html"})
    EXPECT_THAT(folder.read(fs::path("out") / report),
                HasSubstr("120 laps of t, or 2.00 min of recorded time"))
        << report;
  // The stored run needs its trace no longer.
  fs::remove(folder / "t");
  heapsoak_in(folder, "report out --out again");
  EXPECT_EQ(Json::parse(folder.read("again/report.json"))["cells"], run.cells());
}

TEST_F(Replaying, TooFewLapsAreInconclusive) {
  write_plain();
  const SoakOutcome run = soak_laps(5, "--allocators glibc");
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.out, HasSubstr("needs 11 laps"));
}

TEST_F(Replaying, AtAPaceIsNeverAheadOfIt) {
  write_plain();
  const SoakOutcome run = soak_laps(4, "--allocators glibc --checks budget", config("pace: 2x"));
  EXPECT_EQ(run.cell("w")["allocations"], 4 * 2048);
  EXPECT_EQ(run.cell("w")["replay"]["recorded_seconds"], 4);
  EXPECT_GT(run.report["elapsed_seconds"], 1.9);
}

TEST_F(Replaying, RefusesWhatItCannotReplay) {
  const auto refusal = [&](const std::string& text, const std::string& flags = "") {
    const SoakOutcome run = soak_in(folder, text, "--calls 1 --allocators glibc " + flags);
    return run.status == 2 ? run.err : "no refusal";
  };
  EXPECT_THAT(refusal(config()), HasSubstr("soak.yaml:2: trace: "));
  folder.write("t", "1: malloc 0x10 16\n");
  EXPECT_THAT(refusal(config()), HasSubstr("`heapsoak import` converts a log"));
  write([](trace::Ledger&) {});
  EXPECT_THAT(refusal(config()), HasSubstr("holds no allocation"));
  write([](trace::Ledger& ledger) { ledger.take({.address = 16, .size = gib}); });
  EXPECT_THAT(refusal(config("pace: recorded")), HasSubstr("has no times"));
  EXPECT_THAT(refusal(config(), "--memory-limit 100MiB"), HasSubstr("raise memory_limit"));
  EXPECT_THAT(refusal(config("pace: fast")), HasSubstr("is none of flat, recorded"));
  EXPECT_THAT(refusal(config("pace: 2x, rate: 5")), HasSubstr("not both"));
  EXPECT_THAT(refusal(config("threads: 2")), HasSubstr("does not take this"));
  EXPECT_THAT(refusal(config() + "  - {name: v, builtin: parser, variant_of: w}"), HasSubstr("slices"));
  EXPECT_THAT(refusal(config("variant_of: v") + "  - {name: v, builtin: parser}"), HasSubstr("slices"));
  EXPECT_THAT(refusal("workloads: [{name: w, builtin: parser, pace: recorded}]"), HasSubstr("pace"));
}

TEST_F(Replaying, ADaemonKeepsItsTraceUntilAReload) {
  write_plain();
  LiveSoak daemon("serve", config("rate: 500"), "--allocators glibc",
                  [&](const Sandbox& own) { fs::copy(folder / "t", own / "t"); });
  write([](trace::Ledger& ledger) { ledger.take({.address = 16, .size = 1}); });
  fs::rename(folder / "t", daemon.folder() / "t");
  const double calls = *daemon.value("calls_total", "w");
  ASSERT_TRUE(eventually([&] { return daemon.value("calls_total", "w") > calls + 40; }));
  EXPECT_EQ(daemon.cell("w")["state"], "running");
  EXPECT_EQ(daemon.report()["workloads"][0]["trace"]["requests"], 3072);
  ASSERT_TRUE(daemon.reload());
  EXPECT_TRUE(eventually([&] { return daemon.report()["workloads"][0]["trace"]["requests"] == 1; }));
  EXPECT_EQ(daemon.stop(SIGTERM).status, 0);
}

TEST_F(Replaying, ANightIsHeldAgainstTheSameTraceOnly) {
  write_plain();
  folder.write("soak.yaml", config());
  const std::string night = "run soak.yaml --history nights --listen off --calls 2000 --allocators glibc";
  EXPECT_EQ(heapsoak_in(folder, night).status, 0);
  folder.write("soak.yaml", "allocators: [{name: glibc, base: glibc, env: {MALLOC_ARENA_MAX: 8}}]\n" +
                                config("tolerance: {time: 90%}"));
  const SoakOutcome same = heapsoak_in(folder, night);
  EXPECT_EQ(same.status, 0) << same.out;
  EXPECT_NE(same.cell("w")["baseline"]["time_ratio"], nullptr) << same.out;
  write_trace(MadeProgram(1, 5000, 1, 10), folder / "t");
  const SoakOutcome other = heapsoak_in(folder, night);
  EXPECT_EQ(other.status, 3) << other.out;
  EXPECT_THAT(other.out, HasSubstr("the trace changed"));
}

TEST_F(Replaying, IsComparedByTheMeanOfItsCalls) {
  write([](trace::Ledger& ledger) {
    for (int block = 0; block < 16'000; ++block) {
      ledger.take({.address = 16, .size = block == 0 ? 60'000'000U : 16U});
      ledger.take({.kind = RequestKind::free, .address = 16});
    }
  });
  const SoakOutcome run =
      compare(fmt::format("workloads: [{{name: w, trace: '{}'}}]", (folder / "t").string()),
              "--allocators glibc,tcmalloc --calls 640");
  const Json row = row_of(run, "w", "tcmalloc");
  // glibc maps the large block anew each time, and tcmalloc keeps it.
  EXPECT_EQ(row["against_baseline"]["difference"], "faster") << run.out;
  EXPECT_THAT(run.out, testing::ContainsRegex("allocator +mean +95% interval"));
  EXPECT_THAT(run.out, testing::ContainsRegex("allocations[ \n]+alone"));
  EXPECT_THAT(run.out, testing::Not(testing::HasSubstr("variant_of")));
}

TEST_F(Replaying, AZippedAndroidLogOfManyThreadsImportsAndSoaks) {
  // Each thread makes two blocks, frees the larger one of the thread before it, and ends.
  std::string log;
  constexpr int threads = 400;
  for (int thread = 1; thread <= threads; ++thread) {
    log += fmt::format("{0}: malloc {1:#x} 1000\n{0}: calloc {2:#x} 3 8\n", thread, 4096 * thread,
                       4096 * thread + 2048);
    if (thread > 1) log += fmt::format("{}: free {:#x}\n", thread, 4096 * (thread - 1));
    log += fmt::format("{}: thread_done 0x0\n", thread);
  }
  folder.write("log.txt", log);
  ASSERT_EQ(run_program({"python3", "-m", "zipfile", "-c", "log.zip", "log.txt"}, folder.path()).status, 0);
  const Json figures = Json::parse(heapsoak_in(folder, "import log.zip -o t --json").out);
  EXPECT_EQ(figures["peak_live_bytes"], 2000 + 24 * threads);
  EXPECT_EQ(figures["final_live_bytes"], 1000 + 24 * threads);
  const SoakOutcome run = soak_laps(3, "--checks budget");
  EXPECT_EQ(run.status, 0) << run.out;
}

}  // namespace
}  // namespace heapsoak::test
