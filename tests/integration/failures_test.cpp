#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>

#include "base/error.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string on_glibc = "--checks budget --calls 1000 --allocators glibc";
const std::string bystander = scenario("calls", "allocate", 1);

std::string message(const Json& cell) { return cell.at("findings").at(0).at("message"); }

TEST(Failure, OfOneCellLeavesTheOthersTheirCalls) {
  const SoakOutcome run = soak(calls_config("crash-on-jemalloc", 500), "--checks budget --calls 100000");
  EXPECT_EQ(run.status, 1);
  const Json& crashed = run.cell("crash-on-jemalloc", "jemalloc");
  EXPECT_THAT(kinds(crashed), ElementsAre("crash"));
  EXPECT_THAT(message(crashed), AllOf(HasSubstr("SIGSEGV"), HasSubstr("call 500")));
  EXPECT_EQ(crashed["findings"][0]["last_output"], "about to crash");
  EXPECT_EQ(crashed["findings"][0]["unaffected_allocators"].size(), 4);
  EXPECT_EQ(crashed["calls"], 499);
  for (const Json& cell : run.cells()) {
    if (&cell == &crashed) continue;
    EXPECT_EQ(cell["calls"], 100000);
    EXPECT_EQ(cell["verdict"], "pass");
  }
}

TEST(Failure, IsFoundWhereverTheProcessDies) {
  const SoakOutcome run = soak(calls_config("crash-in-init") + scenario("calls", "crash-in-fini") +
                                   scenario("calls", "exit", 7) + bystander,
                               on_glibc);
  EXPECT_THAT(message(run.cell("crash-in-init")), AllOf(HasSubstr("SIGABRT"), HasSubstr("set up")));
  EXPECT_THAT(message(run.cell("crash-in-fini")), HasSubstr("torn down"));
  EXPECT_THAT(message(run.cell("exit")), HasSubstr("exited with status 0 during call 7"));
  EXPECT_TRUE(run.cell("crash-in-init")["allocations_per_call"].is_null());
  EXPECT_EQ(run.cell("allocate")["verdict"], "pass");
}

TEST(Failure, ByASignalGivesItsCallItsInputAndItsStack) {
  const Sandbox folder;
  fs::create_directory(folder / "corpus");
  for (const std::string name : {"a", "b", "c", "d", "e"}) folder.write("corpus/" + name, name);
  folder.write("m.c",
               "#include <stdlib.h>\n"
               "static int read_null(volatile int* at) { return *at; }\n"
               "static int recurse(int depth) { return recurse(depth + 1) + 1; }\n"
               "int heapsoak_call(void* state, const char* data) { return *data == 'd' ? FAULT : 0; }\n");
  std::string config = "workloads:\n";
  for (const auto& [name, fault] :
       {std::pair{"null", "read_null(0)"}, {"deep", "recurse(0)"}, {"abort", "(abort(), 0)"}}) {
    compile_library(folder,
                    {"m.c", "-g", "-o", fmt::format("{}.so", name), fmt::format("-DFAULT={}", fault)});
    config += fmt::format("  - {{name: '{0}', module: {0}.so, inputs: corpus, threads: 2}}\n", name);
  }
  const SoakOutcome run = soak_in(folder, config, "--checks budget --calls 5 --allocators glibc");
  const auto crash = [&](const char* name) { return run.cell(name)["findings"].at(0); };
  EXPECT_EQ(crash("null")["signal"], "SIGSEGV");
  EXPECT_EQ(crash("null")["stack"], Json({"read_null (m.c:2)", "heapsoak_call (m.c:4)"}));
  EXPECT_EQ(crash("deep")["stack"].at(5), "recurse (m.c:3)");
  EXPECT_EQ(crash("abort")["signal"], "SIGABRT");
  EXPECT_EQ(crash("abort")["stack"].back(), "heapsoak_call (m.c:4)");
  for (const char* name : {"null", "deep", "abort"}) {
    EXPECT_EQ(crash(name)["input"], (fs::canonical(folder.path()) / "corpus/d").string()) << name;
    EXPECT_THAT(message(run.cell(name)),
                HasSubstr(fmt::format("during call {}.", crash(name)["call"].dump())));
  }
  for (const char* file : {"out/report.md", "out/report.html", "out/junit.xml"})
    EXPECT_THAT(folder.read(file), HasSubstr("read_null (m.c:2)")) << file;
}

TEST(Failure, OfTheTwinAloneNeverPassesABudget) {
  const SoakOutcome run =
      soak(calls_config("crash-when-counted", 500, "budget: {allocations_per_call: 1}"), on_glibc);
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(run.cell("crash-when-counted")["calls"], 1000);
  EXPECT_THAT(run.out, HasSubstr("counting twin"));
}

TEST(Failure, OfACallThatNeverReturnsIsAHang) {
  for (const char* more : {"", "threads: 2", "rate: 1000"}) {
    const SoakOutcome run = soak("call_timeout: 1s\n" + calls_config("hang", 30, more) + bystander, on_glibc);
    EXPECT_THAT(kinds(run.cell("hang")), ElementsAre("hang")) << more;
    EXPECT_EQ(run.cell("allocate")["calls"], 1000) << more;
  }
}

TEST(Failure, IsNotFoundInALongPauseBetweenCalls) {
  const SoakOutcome run = soak("call_timeout: 700ms\n" + calls_config("allocate", 1, "rate: 0.5"),
                               "--checks budget --calls 2 --allocators glibc");
  EXPECT_EQ(run.status, 0) << run.out;
}

TEST(Failure, AtTheMemoryLimitStopsARunaway) {
  const SoakOutcome run = soak(calls_config("run-away", 10) + scenario("calls", "peak", 150) + bystander,
                               on_glibc + " --memory-limit 100MiB");
  EXPECT_THAT(kinds(run.cell("run-away")), ElementsAre("memory_limit"));
  EXPECT_GT(run.cell("run-away")["peak_resident_bytes"], 100 * mib);
  EXPECT_THAT(kinds(run.cell("peak")), ElementsAre("memory_limit"));
  EXPECT_THAT(kinds(run.cell("allocate")), IsEmpty());
}

TEST(Failure, OfCallsIsAnErrorAndTheCellGoesOn) {
  const Sandbox folder;
  folder.write("throw", "t");
  const SoakOutcome run =
      soak_in(folder, module_config("entry_points", "inputs: throw") + scenario("calls", "fail-every", 100),
              on_glibc);
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(kinds(run.cell("fail-every")), ElementsAre("error"));
  EXPECT_THAT(message(run.cell("fail-every")), HasSubstr("10 of 1,000 calls failed. Call 100 returned 3"));
  EXPECT_THAT(message(run.cell("entry_points")), HasSubstr("threw"));
}

TEST(Allocator, ThatDoesNotServeMallocIsRefused) {
  const Sandbox folder;
  folder.write("text.so", "not a library");
  for (const std::string& library :
       {test_module("empty"), std::string("text.so"), std::string("absent.so")}) {
    const SoakOutcome run = soak_in(
        folder,
        fmt::format("allocators:\n  - {{name: mine, library: '{}'}}\n", library) + module_config("empty"),
        "--calls 10");
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, AllOf(HasSubstr("soak.yaml:2"), HasSubstr(library)));
    EXPECT_FALSE(fs::exists(folder / "out"));
  }
}

TEST(Allocator, OfTheUsersOwnRunsFromAnyPath) {
  for (const char* library : {"plain/mine.so", "my libs/mine.so", "a:b/my malloc.so"}) {
    const Sandbox folder;
    folder.write(library, read_file(test_module("forwarding_allocator"), mib));
    const SoakOutcome run = soak_in(
        folder,
        fmt::format("allocators: [{{name: mine, library: '{}'}}]\n", library) + calls_config("allocate", 2),
        "--calls 50000");
    EXPECT_EQ(run.status, 0) << library << run.err << run.out;
  }
}

TEST(Allocator, VariantsGetTheirOwnEnvironment) {
  const SoakOutcome run =
      soak("allocators: [tbb, {name: tuned, base: tbb, env: {HEAPSOAK_TEST_VARIANT: 1}}]\n" +
               calls_config("need-env"),
           "--checks budget --calls 5");
  EXPECT_EQ(run.cell("need-env", "tuned")["failed_calls"], 0);
  EXPECT_EQ(run.cell("need-env", "tbb")["failed_calls"], 5);
}

TEST(Allocator, SettingsThatWouldBeIgnoredAreNamed) {
  const auto with = [](const std::string& allocator) {
    return soak("allocators: [{name: tuned, " + allocator + "}]\n" + module_config("empty"),
                "--checks budget --calls 5");
  };
  const SoakOutcome jemalloc = with("base: jemalloc, env: {MALLOC_CONF: 'narena:1'}");
  EXPECT_EQ(jemalloc.status, 2);
  EXPECT_THAT(jemalloc.err, HasSubstr("narena"));
  EXPECT_THAT(with("base: glibc, env: {GLIBC_TUNABLES: glibc.malloc.mxfats=0}").err,
              HasSubstr("glibc.malloc.mxfast"));
}

TEST(Module, ThatCannotRunIsRefusedWithItsLine) {
  const Sandbox folder;
  folder.write("text.so", "not a library");
  for (const auto& [keys, cause] : std::vector<std::pair<std::string, std::string>>{
           {"module: absent.so", "No such file"},
           {"module: text.so", "text.so"},
           {"module: " + test_module("forwarding_allocator"), "heapsoak_call"},
           {"params: {do: dance}, module: " + test_module("calls"), "there is no scenario 'dance'"},
           {"builtin: compute, inputs: absent", "absent"}}) {
    const SoakOutcome run = soak_in(folder, "workloads:\n  - {name: w, " + keys + "}\n", "--calls 10");
    EXPECT_EQ(run.status, 2) << keys;
    EXPECT_THAT(run.err, AllOf(HasSubstr("soak.yaml:2"), HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace heapsoak::test
