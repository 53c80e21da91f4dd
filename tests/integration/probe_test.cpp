// What is measured of a command's processes, against programs whose answers are known by construction.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>

#include "base/text.hpp"
#include "support/soak.hpp"
#include "support/system.hpp"

namespace heapsoak::test {
namespace {

using testing::AllOf;
using testing::Ge;
using testing::HasSubstr;
using testing::Le;

// The cell of a behaviour under `serve`, once `has_settled` holds for it.
Json settled_cell(const Words& command, const std::function<bool(const Json&)>& has_settled) {
  LiveSoak live("serve", fmt::format("workloads: [{{name: a, command: {}}}]", Json(command).dump()),
                "--allocators glibc");
  Json cell;
  EXPECT_TRUE(eventually([&] { return has_settled(cell = live.report()["cells"][0]); })) << cell;
  return cell;
}

auto is_between_mib(double low, double high) { return AllOf(Ge(low * mib), Le(high * mib)); }

TEST(Probe, KnowsTheSizesOfWhatALibraryAllocatesBeforeMain) {
  const Sandbox folder;
  folder.write(
      "early.c",
      "#include <stdlib.h>\n__attribute__((constructor)) static void fill(void) { for (int i = 0; i < 1000; ++i) malloc(10000); }");
  compile_library(folder, {"early.c", "-o", "libearly.so"});
  folder.write("main.c", "#include <unistd.h>\nint main(void) { return usleep(300000); }");
  ASSERT_EQ(run_program({"cc", "main.c", "-Wl,--no-as-needed", folder / "libearly.so"}, folder.path()).status,
            0);
  const SoakOutcome run = exec_in(folder, "--checks budget", {"./a.out"});
  for (const Json& cell : run.cells())
    EXPECT_THAT(cell["peak_live_bytes"].get<double>(), is_between_mib(9.5, 10.5)) << cell["allocator"];
}

TEST(Probe, CountsNothingOfItsOwn) {
  const Sandbox folder;
  folder.write("main.c", "#include <unistd.h>\nint main(void) { return usleep(300000); }");
  ASSERT_EQ(run_program({"cc", "main.c"}, folder.path()).status, 0);
  const SoakOutcome run = exec_in(folder, "--checks budget --allocators glibc", {"./a.out"});
  EXPECT_EQ(run.cells().at(0)["allocations"], 0) << run.out;
}

TEST(Probe, CountsExactlyThroughThreadsForksExecsAndExits) {
  const SoakOutcome without = exec("--checks budget", {test_program("relatives"), "0"});
  const SoakOutcome with = exec("--checks budget", {test_program("relatives"), "1000"});
  EXPECT_EQ(with.status, 0) << with.out;
  for (const std::string& allocator : every_allocator) {
    const Json& cell = with.cell("relatives", allocator);
    const auto more = [&](const char* field) {
      return cell.at(field).get<long>() - without.cell("relatives", allocator).at(field).get<long>();
    };
    EXPECT_EQ(more("allocations"), 10'000) << allocator;
    EXPECT_EQ(more("frees"), 10'000) << allocator;
    EXPECT_EQ(more("allocated_bytes"), 1'000'000) << allocator;
    EXPECT_EQ(more("live_bytes"), 0) << allocator;
    EXPECT_EQ(cell["program"]["processes_seen"], 5);
    EXPECT_GT(cell["malloc_latency_seconds"]["p50"], 0);
    for (const char* field : {"calls", "allocations_per_call", "bytes_per_call"})
      EXPECT_EQ(cell.at(field), nullptr);
    EXPECT_EQ(cell["latency_seconds"].at("p50"), nullptr);
  }
}

TEST(Probe, DoesNotCountARequestThatFails) {
  const auto counts = [](const char* behaviour) {
    const SoakOutcome run =
        exec("--checks budget --allocators glibc,jemalloc", {test_program("behaviours"), behaviour});
    EXPECT_EQ(run.status, 0) << run.out;
    return Json{run.cell("behaviours")["allocated_bytes"], run.cell("behaviours", "jemalloc")["allocations"]};
  };
  EXPECT_EQ(counts("ask_for_too_much"), counts("do_nothing"));
}

TEST(Probe, ChangesNoBlocksSizeOrAlignment) {
  const Sandbox folder;
  const SoakOutcome run = exec_in(folder, "--checks budget", {test_program("behaviours"), "print_blocks"});
  ASSERT_EQ(run.report["allocators"].size(), every_allocator.size());
  for (const Json& allocator : run.report["allocators"]) {
    const std::string library = allocator["library"].is_null() ? "" : allocator["library"];
    const Outcome bare =
        run_program({"env", "LD_PRELOAD=" + library, test_program("behaviours"), "print_blocks"});
    EXPECT_THAT(bare.out, HasSubstr(" 1\n"));
    EXPECT_EQ(folder.read(fmt::format("out/logs/behaviours.{}.log", allocator.value("name", ""))), bare.out);
  }
}

// Only these two allocators take their own locks for a fork.
TEST(Probe, SurvivesForksAmongBusyThreads) {
  const SoakOutcome run =
      exec("--allocators glibc,jemalloc", {test_program("behaviours"), "fork_among_threads"});
  for (const char* allocator : {"glibc", "jemalloc"}) {
    EXPECT_THAT(run.cell("behaviours", allocator)["notes"].dump(), HasSubstr("exited with status 0"));
    EXPECT_EQ(run.cell("behaviours", allocator)["program"]["processes_seen"], 101);
  }
}

TEST(Allocator, ServesAChildThatWasGivenNoEnvironment) {
  const Sandbox folder;
  exec_in(folder, "--checks budget --allocators mimalloc",
          {"env", "-i", test_program("behaviours"), "print_allocator"});
  EXPECT_THAT(folder.read("out/logs/env.mimalloc.log"), HasSubstr("libmimalloc"));
}

TEST(Allocator, MayHaveASpaceInItsPath) {
  const Sandbox folder;
  fs::create_directory(folder / "my libs");
  fs::copy(test_module("forwarding_allocator"), folder / "my libs/mine.so");
  const SoakOutcome run =
      soak_in(folder,
              fmt::format("allocators: [{{name: mine, library: my libs/mine.so}}]\nworkloads: [{{name: a, "
                          "command: ['{}', '10']}}]",
                          test_program("relatives")),
              "--checks budget --duration 1m");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_GE(run.cell("a", "mine")["allocations"], 100);
}

TEST(Tree, CountsWhatItsProcessesShareOnce) {
  const Json cell = settled_cell({test_program("behaviours"), "share"}, [](const Json& now) {
    return now["program"]["processes"] == 4 && now["resident_history"].size() > 8;
  });
  EXPECT_THAT(cell["resident_bytes"].get<double>(), is_between_mib(64, 70));
  EXPECT_THAT(cell["peak_resident_bytes"].get<double>(), is_between_mib(64, 72));
  EXPECT_THAT(cell["live_bytes"].get<double>(), is_between_mib(64, 64.1));
  EXPECT_THAT(cell["resident_account"]["outside_allocator_bytes"].get<double>(), is_between_mib(0, 3));
}

TEST(Tree, HasThePeakThatCameAndWentBetweenSamples) {
  const Json cell = settled_cell({test_program("behaviours"), "spike"}, [](const Json& now) {
    return now["peak_resident_bytes"] > 99 * mib && now["peak_live_bytes"] > 99 * mib &&
           now["resident_bytes"] < 5 * mib;
  });
  EXPECT_THAT(cell["peak_resident_bytes"].get<double>(), is_between_mib(99, 104));
  EXPECT_THAT(cell["peak_live_bytes"].get<double>(), is_between_mib(100, 100.1));
}

TEST(Tree, HasAProcessWhoseFirstThreadHasEnded) {
  settled_cell({test_program("behaviours"), "end_first_thread"},
               [](const Json& now) { return now["resident_account"]["live_bytes"] >= 32 * mib; });
}

TEST(Probe, KeepsItsOwnMemorySmallAndApart) {
  const Json cell = settled_cell({test_program("behaviours"), "crowd"}, [](const Json& now) {
    return now["allocations"] > 400'000 && now["resident_account"]["live_bytes"] > 40 * mib;
  });
  const Json& account = cell["resident_account"];
  EXPECT_THAT(account["harness_bytes"].get<double>(), is_between_mib(0.5, 16));
  // glibc's headers, and nothing of the probe's.
  EXPECT_LT(account["held_not_live_bytes"], account["live_bytes"].get<double>() / 8);
}

void expect_only_growth(const Words& command, const std::string& cause) {
  const Json cell = settled_cell(command, [](const Json& now) { return !now["findings"].empty(); });
  EXPECT_THAT(kinds(cell), testing::ElementsAre("growth"));
  EXPECT_EQ(cell["program"]["uncounted_because"], cause);
  EXPECT_THAT(cell["notes"].dump(), HasSubstr(cause));
  EXPECT_GT(cell["resident_bytes"], mib);
  for (const char* field : {"allocations", "live_bytes", "counted", "allocation_sizes"})
    EXPECT_EQ(cell.at(field), nullptr) << field;
  EXPECT_EQ(cell["malloc_latency_seconds"].at("p50"), nullptr);
}

TEST(Uncountable, StaticProgramBehindAShell) {
  expect_only_growth({"sh", "-c", test_program("behaviours_static") + " leak; true"},
                     "behaviours_static is statically linked");
}

TEST(Uncountable, ProgramWithAnAllocatorBuiltIn) {
  expect_only_growth({test_program("built_in")}, "built_in has an allocator built in");
}

TEST(Uncountable, SetuidProgram) {
  if (::getuid() != 0) GTEST_SKIP() << "Only root can make a program that runs as another user.";
  const Sandbox folder;
  fs::copy(test_program("behaviours"), folder / "privileged");
  ASSERT_EQ(::chown((folder / "privileged").c_str(), 65534, 65534), 0);
  fs::permissions(folder / "privileged", fs::perms::set_uid, fs::perm_options::add);
  expect_only_growth({folder / "privileged", "leak"}, "privileged is setuid");
}

// The probe remembers sizes by page, and pages change their size class here.
TEST(Probe, LiveBytesAreThoseThatTheAllocatorGives) {
  for (const char* way : {"mixed", "aligned"}) {
    const Sandbox folder;
    const Words allocators =
        way == std::string("mixed") ? every_allocator : allocators_that_survive_aligned_blocks();
    const std::string flags = "--allocators " + join(allocators, ",");
    const SoakOutcome idle = exec(flags, {test_program("replace_objects"), way, "0"});
    const SoakOutcome run = exec_in(folder, flags, {test_program("replace_objects"), way, "1000000"});
    for (const std::string& allocator : allocators) {
      const auto live = [&](const SoakOutcome& of) {
        return of.cell("replace_objects", allocator)["live_bytes"].get<std::int64_t>();
      };
      EXPECT_EQ(live(run) - live(idle),
                std::stoll(folder.read("out/logs/replace_objects." + allocator + ".log")))
          << way << allocator;
    }
  }
}

}  // namespace
}  // namespace heapsoak::test
