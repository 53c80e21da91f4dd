// A healthy program must run as it does without heapsoak, and must not be blamed.
#include <gmock/gmock.h>

#include "base/error.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct Way {
  const char* allocator;
  const char* allocate;
  const char* release;
};

TEST(OtherEntries, AreCounted) {
  for (const Way& way : {Way{"jemalloc", "malloc", "weak"},
                         {"jemalloc", "mallocx", "dallocx"},
                         {"mimalloc", "mi_zalloc", "mi_free_size"},
                         {"tcmalloc", "tc_new", "tc_delete_sized"},
                         {"tbb", "scalable_malloc", "scalable_free"},
                         {"glibc", "__libc_malloc", "__libc_free"}}) {
    const SoakOutcome run =
        exec(fmt::format("--checks budget --allocators {} --env ALLOCATE={}", way.allocator, way.allocate),
             {test_program("other_entries"), way.release});
    const Json& cell = run.cell("other_entries", way.allocator);
    ASSERT_EQ(run.status, 0) << run.out;
    EXPECT_NEAR(cell["allocations"].get<double>(), 100'000, 100) << way.allocate;
    EXPECT_NEAR(cell["frees"].get<double>(), 100'000, 100) << way.release;
    EXPECT_LT(cell["peak_live_bytes"], 200'000) << way.release;
  }
}

TEST(OtherEntries, OfAPluginWithDeepBindingAreCounted) {
  const SoakOutcome run = exec("--checks budget --allocators glibc",
                               {test_program("other_entries"), "plugin_free", test_module("freeing_plugin")});
  EXPECT_NEAR(run.cell("other_entries")["frees"].get<double>(), 100'000, 100) << run.out;
  EXPECT_LT(run.cell("other_entries")["peak_live_bytes"], 200'000);
}

TEST(OtherEntries, OfALinkedJemallocWorkUnderEveryAllocator) {
  const Sandbox folder;
  ASSERT_EQ(run_program({"cc", "-D_GNU_SOURCE", source_dir() / "tests/programs/other_entries.c", "-o",
                         "linked", "-Wl,--no-as-needed", "-l:libjemalloc.so.2"},
                        folder.path())
                .status,
            0);
  for (const char* allocate : {"malloc", "mallocx"}) {
    fs::remove_all(folder / "out");
    const SoakOutcome run =
        exec_in(folder, fmt::format("--checks budget --env ALLOCATE={}", allocate), {"./linked", "weak"});
    EXPECT_EQ(run.status, 0) << run.out;
    for (const Json& cell : run.cells()) EXPECT_LT(cell["peak_live_bytes"], 200'000) << cell["allocator"];
  }
  fs::remove_all(folder / "out");
  const SoakOutcome mixed = exec_in(folder, "--checks budget", {"./linked", "mix"});
  EXPECT_EQ(mixed.status, 0) << mixed.out;
  for (const Json& cell : mixed.cells()) EXPECT_GE(cell["allocations"], 3 * 429) << cell["allocator"];
}

TEST(OtherEntries, AreRecorded) {
  const Sandbox folder;
  Words record = heapsoak_command({"record", "-o", "t", "--", test_program("other_entries"), "weak"});
  record.insert(record.begin(), {"env", "LD_PRELOAD=libjemalloc.so.2", "ALLOCATE=mallocx"});
  ASSERT_EQ(run_program(record, folder.path()).status, 0);
  const Json trace = soak_in(folder, "workloads: [{name: t, trace: t}]", "--calls 1 --allocators glibc")
                         .report["workloads"][0]["trace"];
  EXPECT_NEAR(trace["requests"].get<double>(), 200'000, 200);
  EXPECT_EQ(trace["missed_frees"], 0);
  EXPECT_EQ(trace["unmatched_frees"], 0);
}

TEST(OtherEntries, AreNotExportedWhereTheAllocatorLacksThem) {
  const Sandbox folder;
  const Words command{test_program("other_entries"), "exports"};
  exec_in(folder, "--allocators glibc", command);
  EXPECT_EQ(run_program({"sh", "-c", "cat out/logs/*"}, folder.path()).out, run_program(command).out);
}

TEST(FreesThatAreNotSeen, MakeLiveBytesUnknownAndNoLeak) {
  const Sandbox folder;
  folder.write("secretive.c",
               "#include <stddef.h>\nvoid *__libc_malloc(size_t), __libc_free(void*);\n"
               "void* malloc(size_t size) { return __libc_malloc(size); }\n"
               "void free(void* block) { __libc_free(block); }\n"
               "void give_back(void* block) { __libc_free(block); }\n"
               "size_t malloc_usable_size(void* block) { return (((size_t*)block)[-1] & ~7UL) - 8; }\n");
  compile_library(folder, {"secretive.c", "-o", "secretive.so"});
  const SoakOutcome run = soak_in(
      folder,
      fmt::format("allocators: [{{name: own, library: secretive.so}}]\nworkloads:\n  - {{name: a, command: "
                  "[{}, give_back], env: {{ENDLESS: 1}}}}\n",
                  test_program("other_entries")),
      "--duration 2s");
  const Json& cell = run.cell("a", "own");
  EXPECT_THAT(kinds(cell), IsEmpty()) << run.out;
  EXPECT_TRUE(cell["live_bytes"].is_null());
  EXPECT_TRUE(cell["frees"].is_null());
  EXPECT_GT(cell["allocations"], 1000);
  EXPECT_TRUE(cell["program"]["frees_unknown_because"].is_string());
}

TEST(Job, ThatFreesItsResultsAndExitsIsNoLeak) {
  const SoakOutcome run = exec("--allocators glibc", {test_program("jobs"), "gather"});
  EXPECT_EQ(run.status, 0) << run.out;
  EXPECT_THAT(run.out, HasSubstr("freed all but"));
}

TEST(Job, ThatKeepsSomeIsALeakEvenUnderAShell) {
  const SoakOutcome run = exec("--allocators glibc", {"sh", "-c", test_program("jobs") + " gather 4; true"});
  EXPECT_THAT(kinds(run.cell("sh")), ElementsAre("leak")) << run.out;
}

TEST(Seccomp, KillsNothingThatItWouldNotKillBare) {
  for (const char* how : {"no-sockets", "exec", "bare-needs", "small-files"}) {
    const Words command{test_program("sandboxed"), how};
    ASSERT_EQ(run_program(command).status, 0) << how;
    const SoakOutcome run = exec("--allocators glibc --checks budget", command);
    EXPECT_EQ(run.status, 0) << how << run.out;
    EXPECT_GE(run.cell("sandboxed")["allocations"], 100'000) << how;
    const Sandbox folder;
    EXPECT_EQ(
        run_program(heapsoak_command({"record", "-o", "t", "--", command[0], how}), folder.path()).status, 0)
        << how;
  }
}

TEST(Seccomp, ThatAllowsTheProbesCallsLeavesChildrenCounted) {
  const SoakOutcome run =
      exec("--allocators glibc --checks budget", {test_program("sandboxed"), "no-network"});
  EXPECT_GE(run.cell("sandboxed")["allocations"], 200'000) << run.out;
}

TEST(Coroutine, OnASmallStackRunsAndItsSiteIsNamed) {
  const SoakOutcome run = exec("--allocators glibc,mimalloc --duration 6s", {test_program("coroutine")});
  for (const Json& cell : run.cells()) {
    ASSERT_THAT(kinds(cell), ElementsAre("leak")) << run.out;
    EXPECT_THAT(cell["findings"][0]["sites"][0]["frames"][0], HasSubstr("leak_in_coroutine"));
  }
}

TEST(Surroundings, AreThoseOfTheBareProgram) {
  const Sandbox folder;
  folder.write("look.sh",
               "grep -E '^(Umask|SigIgn|SigBlk)' /proc/self/status; cat /proc/self/limits; ls /proc/self/fd; "
               "cat <&7\n");
  folder.write("seven", "from descriptor 7\n");
  const auto look = [&](const std::string& prefix) {
    const std::string setting = "ulimit -S -n 200; umask 027; trap '' HUP USR1; exec 7<seven 3</dev/null; ";
    return run_program({"bash", "-c", setting + prefix + " bash look.sh"}, folder.path()).out;
  };
  const std::string bare = look("");
  EXPECT_THAT(bare, AllOf(HasSubstr("0027"), HasSubstr("from descriptor 7")));
  const std::string heapsoak = heapsoak_command({}).front();
  look(heapsoak + " exec --allocators glibc --out out --listen off --");
  EXPECT_EQ(folder.read("out/logs/bash.glibc.log"), bare);
  EXPECT_THAT(look(heapsoak + " record -o t --"), testing::StartsWith(bare));
}

TEST(Sanitizer, BuildsAreRefusedWithAdvice) {
  const Sandbox folder;
  folder.write("main.c", "int main(void) { return 0; }");
  ASSERT_EQ(run_program({"gcc", "-fsanitize=address", "main.c", "-o", "checked"}, folder.path()).status, 0);
  for (const Words& command : {Words{"./checked"}, Words{"sh", "-c", "./checked; exit $?"}}) {
    const SoakOutcome run = exec_in(folder, "--allocators glibc,jemalloc", command);
    EXPECT_EQ(run.status, 2) << run.out;
    EXPECT_THAT(run.err, AllOf(HasSubstr("AddressSanitizer"), HasSubstr("build without -fsanitize")));
  }
  EXPECT_THAT(heapsoak_in(folder, "record -o t -- ./checked").err, HasSubstr("build without -fsanitize"));
}

TEST(DefaultMemoryLimit, IsNotSharedByCellsThatRunOneAfterAnother) {
  const SoakOutcome run = exec("--checks budget", {"true"});
  EXPECT_GT(run.report["memory_limit_bytes"].get<double>(),
            0.79 * run.report["host"]["memory_bytes"].get<double>());
}

}  // namespace
}  // namespace heapsoak::test
