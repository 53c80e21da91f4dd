// Verdicts and leak sites, for servers and language runtimes with and without a planted leak.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>

#include "base/text.hpp"
#include "support/soak.hpp"
#include "support/system.hpp"

namespace heapsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string first_frame(const Json& cell) {
  return failing_findings(cell).at(0).at("sites").at(0).at("frames").at(0);
}

std::size_t line_of(const std::string& source, const std::string& text) {
  const std::string content = read_file(source_dir() / source, mib);
  return std::ranges::count(content.substr(0, content.find(text)), '\n') + 1;
}

TEST(Sites, NameTheLineThatLeaksInAForkedService) {
  const Sandbox folder;
  const SoakOutcome run =
      exec_in(folder, "--duration 15s --allocators glibc,jemalloc", {test_program("service"), "leak"});
  const std::string frame = fmt::format("service::remember_session (service.cpp:{})",
                                        line_of("tests/programs/service.cpp", "// the leak"));
  EXPECT_EQ(run.status, 1);
  for (const char* allocator : {"glibc", "jemalloc"}) {
    const Json& cell = run.cell("service", allocator);
    ASSERT_THAT(failing_kinds(cell), ElementsAre("leak")) << run.out;
    EXPECT_EQ(first_frame(cell), frame) << run.out;
    // 400 bytes a millisecond, in a size class of up to 448, over a little less than half of 7.5 s.
    EXPECT_NEAR(cell["findings"][0]["sites"][0]["bytes"].get<double>(), 1.45e6, 0.5e6);
    EXPECT_NEAR(cell["findings"][0]["growth_bytes_per_hour"].get<double>(), 424 * 3.6e6, 0.3e9);
    EXPECT_EQ(cell["findings"][0].at("growth_bytes_per_call"), nullptr);
  }
  EXPECT_THAT(run.out, HasSubstr(frame));
  for (const char* report : {"report.md", "report.html", "junit.xml"})
    EXPECT_THAT(folder.read(fs::path("out") / report), HasSubstr(frame)) << report;
}

TEST(Sites, OfAStrippedProgramGiveFileAndOffset) {
  const SoakOutcome run =
      exec("--duration 4s --allocators glibc", {test_program("service_stripped"), "leak"});
  const Json sites = failing_findings(run.cell("service_stripped")).at(0).at("sites");
  Words command{"addr2line", "-fCie", test_program("service")};
  for (const Json& site : sites) {
    const std::string frame = site.at("frames").at(0);
    ASSERT_THAT(frame, testing::StartsWith("service_stripped+0x"));
    command.push_back(frame.substr(frame.find('+') + 1));
  }
  EXPECT_THAT(run_program(command).out, HasSubstr("remember_session"));
}

TEST(Sites, OfAModuleComeFromItsTwin) {
  const SoakOutcome run =
      soak("workloads:\n" + scenario("heaps", "leak", 64) +
               fmt::format("  - {{name: off, module: '{}', params: {{do: leak, n: 64}}, sites: false}}",
                           test_module("heaps")),
           "--calls 50000 --allocators glibc,mimalloc");
  for (const char* allocator : {"glibc", "mimalloc"}) {
    EXPECT_THAT(first_frame(run.cell("leak", allocator)), testing::StartsWith("touched (scenario.h:"))
        << run.out;
    EXPECT_EQ(run.cell("off", allocator)["findings"].at(0).at("sites"), nullptr);
  }
}

std::string redis(const std::string& name, long keys) {
  return fmt::format(R"(
  - name: {}
    command: [redis-server, --port, "{{port}}", --bind, 127.0.0.1, --save, ""]
    load: [redis-benchmark, -p, "{{port}}", -t, "set,get", -r, {}, -n, 4000, -c, 4, -l, -q])",
                     name, keys);
}

TEST(Redis, GrowsOnlyWithAnUnboundedKeySet) {
  const SoakOutcome run = soak("workloads:" + redis("bounded", 200) + redis("unbounded", 1'000'000'000),
                               "--duration 12s --allocators glibc");
  EXPECT_THAT(failing_kinds(run.cell("bounded")), IsEmpty()) << run.out;
  EXPECT_GT(run.cell("bounded")["allocations"], 20'000);
  ASSERT_THAT(failing_kinds(run.cell("unbounded")), ElementsAre("leak")) << run.out;
  EXPECT_THAT(run.cell("unbounded")["findings"][0]["sites"].dump(),
              HasSubstr("setGenericCommand (redis-server+0x"));
}

// It links jemalloc, and says how much that has handed out.
TEST(Redis, RunsOnTheCellsAllocator) {
  const std::string script = R"(
    redis-server --port 0 --unixsocket ./socket --save '' >/dev/null &
    until redis-cli -s ./socket ping >/dev/null 2>&1; do sleep 0.02; done
    head -c 20000000 /dev/zero | redis-cli -s ./socket -x set large >/dev/null
    redis-cli -s ./socket memory malloc-stats | sed -n 's/^Allocated: \([0-9]*\).*/\1/p'
    redis-cli -s ./socket shutdown; wait)";
  const Sandbox folder;
  const SoakOutcome run =
      exec_in(folder, "--checks budget --allocators glibc,jemalloc,mimalloc", {"sh", "-c", script});
  for (const std::string allocator : {"glibc", "jemalloc", "mimalloc"}) {
    const long from_jemalloc = std::stol(folder.read("out/logs/sh." + allocator + ".log"));
    EXPECT_EQ(from_jemalloc > 20'000'000, allocator == "jemalloc") << allocator;
    EXPECT_GT(run.cell("sh", allocator)["peak_live_bytes"], 20'000'000);
  }
}

// Runs it with and without "leak", side by side.
SoakOutcome soak_both_ways(const Words& command, const std::string& duration) {
  Words leaking = command;
  leaking.emplace_back("leak");
  SoakOutcome run =
      soak(fmt::format("jobs: 2\nworkloads: [{{name: healthy, command: {}}}, {{name: leaking, command: {}}}]",
                       Json(command).dump(), Json(leaking).dump()),
           "--allocators glibc --duration " + duration);
  EXPECT_THAT(failing_kinds(run.cell("healthy")), IsEmpty()) << run.out;
  return run;
}

TEST(Runtime, PerlLeaksThroughMalloc) {
  const SoakOutcome run = soak_both_ways({"perl", test_program("handler.pl")}, "4s");
  ASSERT_THAT(failing_kinds(run.cell("leaking")), ElementsAre("leak")) << run.out;
  EXPECT_THAT(run.out, HasSubstr("circular references"));
}

TEST(Runtime, PythonGrowsInItsOwnHeap) {
  const SoakOutcome run = soak_both_ways({"/usr/bin/python3", test_program("handler.py")}, "5s");
  ASSERT_THAT(failing_kinds(run.cell("leaking")), ElementsAre("off_heap_growth")) << run.out;
  EXPECT_THAT(run.out, HasSubstr("Python keeps its small objects"));
}

TEST(Runtime, NodeGrowsInItsOwnHeapAndItsSawtoothIsNoFinding) {
  const SoakOutcome run = soak_both_ways({"node", test_program("handler.mjs")}, "12s");
  ASSERT_THAT(failing_kinds(run.cell("leaking")), ElementsAre("off_heap_growth")) << run.out;
  EXPECT_THAT(run.out, HasSubstr("Node keeps objects"));
}

TEST(Causes, AProgramsOwnMappingsAreOffHeap) {
  const SoakOutcome run =
      exec("--duration 4s --allocators glibc,mimalloc", {test_program("behaviours"), "map"});
  for (const Json& cell : run.cells())
    EXPECT_THAT(failing_kinds(cell), ElementsAre("off_heap_growth")) << run.out;
}

TEST(Causes, AProgramsFragmentationNamesTheAllocatorThatHelps) {
  if (!glibc_fragments_under_aligned_churn()) GTEST_SKIP() << no_aligned_fragmentation;
  const SoakOutcome run =
      exec("--duration 30s --allocators glibc,mimalloc", {test_program("behaviours"), "fragment"});
  ASSERT_THAT(failing_kinds(run.cell("behaviours")), ElementsAre("fragmentation")) << run.out;
  EXPECT_EQ(run.cell("behaviours")["findings"][0]["unaffected_allocators"], Json({"mimalloc"})) << run.out;
  EXPECT_LT(run.cell("behaviours")["peak_resident_bytes"],
            1.2 * run.cell("behaviours")["resident_bytes"].get<double>());
}

}  // namespace
}  // namespace heapsoak::test
