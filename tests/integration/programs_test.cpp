// Commands from start to end: readiness, the load, exits, and what is left afterwards.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>

#include "base/text.hpp"
#include "support/http.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string once_on_glibc = "--allocators glibc --checks budget";
const std::string briefly_on_glibc = once_on_glibc + " --duration 1s";

std::string idle_line() { return fmt::format("exec '{}' idle", test_program("behaviours")); }

std::vector<pid_t> orphans_in(const Sandbox& folder) {
  std::vector<pid_t> pids;
  for (const std::string& line : split(try_read_file(folder / "orphan").value_or(""), '\n')) {
    if (!line.empty()) pids.push_back(std::stoi(line));
  }
  return pids;
}

bool orphans_are_gone(const Sandbox& folder) {
  const std::vector<pid_t> pids = orphans_in(folder);
  return !pids.empty() && std::ranges::none_of(pids, [](pid_t pid) { return ::kill(pid, 0) == 0; });
}

TEST(Program, GetsItsArgumentsEnvironmentAndPortAsWritten) {
  const Sandbox folder;
  const SoakOutcome run =
      exec_in(folder, once_on_glibc + " --ready none --env A=1=2 --env AT=:{port}",
              {"sh", "-c", R"(printf '%s|' "$@" "$A" "${AT#:$HEAPSOAK_PORT}" "${1#{port}}" >seen)", "sh",
               "{port}", "", "[a,b]", "--", "--help", "\xff"});
  ASSERT_EQ(run.status, 0) << run.err;
  const std::string seen = folder.read("seen");
  EXPECT_GT(std::stoi(seen), 1024);
  EXPECT_EQ(seen.substr(seen.find('|')), "||[a,b]|--|--help|\xff|1=2|||");
}

TEST(Program, OfAConfigRunsInItsFolder) {
  const Sandbox folder;
  fs::permissions(folder.write("work/job.sh", "#!/bin/sh\necho \"$GREETING\" >made\n"), fs::perms::owner_all);
  folder.write("work/c.yaml", "workloads: [{name: job, command: ./job.sh, env: {GREETING: hello}}]");
  const Outcome run =
      run_program(heapsoak_command(split("run work/c.yaml --duration 1m --listen off " + once_on_glibc, ' ')),
                  folder.path());
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(folder.read("work/made"), "hello\n");
}

TEST(Program, ThatCannotRunIsExitTwo) {
  const Sandbox folder;
  folder.write("plain", "");
  fs::permissions(folder.write("script", "#!/absent/sh\n"), fs::perms::owner_all);
  const std::vector<std::tuple<std::string, Words, std::string>> cases{
      {"", {"absent-program"}, "no program 'absent-program' on the PATH"},
      {"", {"./absent"}, "does not exist"},
      {"", {"./plain"}, "is not executable"},
      {"", {"./script"}, "needs the interpreter '/absent/sh'"},
      {"", {}, "exec needs a program"},
      {" --load absent-load", {"true"}, "--load: there is no program 'absent-load'"},
      {" --calls 5", {"true"}, "has no calls"},
      {" --env A", {"true"}, "'A' is not NAME=VALUE"},
      {" --ready-timeout 200ms",
       {"sh", "-c", "echo waiting; sleep 60", "{port}"},
       "nothing listened on localhost:"},
      {" --ready output:up --ready-timeout 200ms", {"sleep", "60"}, "had not printed 'up'"},
      {" --ready command:false --ready-timeout 200ms", {"sleep", "60"}, "was not ready after 200 ms"},
      {" --ready port", {"sh", "-c", "echo bad flag; exit 1"}, "before it was ready. It printed:\nbad flag"}};
  for (const auto& [flags, command, message] : cases) {
    const SoakOutcome run = exec_in(folder, once_on_glibc + flags, command);
    EXPECT_EQ(run.status, 2) << message;
    EXPECT_THAT(run.err, HasSubstr(message));
    EXPECT_FALSE(fs::exists(folder / "out"));
  }
}

TEST(Program, IsNotMistakenForWhatAlreadyListensOnItsPort) {
  const LiveSoak other("serve", module_config("empty", "rate: 1"), "--allocators glibc");
  const SoakOutcome run = exec(fmt::format("{} --ready {}", once_on_glibc, other.port()), {"sleep", "60"});
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("already"));
}

TEST(Program, GetsItsLoadOnlyOnceItAnswersWell) {
  const Sandbox folder;
  const std::string server = R"(
    let checks = 0;
    require("http").createServer((request, reply) => {
      if (request.url === "/load") process.exit(checks === 3 ? 0 : 1);
      reply.writeHead(++checks < 3 ? 503 : 200).end();
    }).listen({port}, "127.0.0.1");)";
  const SoakOutcome run =
      exec(once_on_glibc + " --ready http://127.0.0.1:{port}/health", {"node", "-e", server},
           {"--load", "curl -s --noproxy '*' http://127.0.0.1:{port}/load"});
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_THAT(run.out, HasSubstr("The program exited with status 0"));
}

TEST(Program, ThatEndsBadlyIsAFindingWithItsLastOutput) {
  for (const auto& [ending, message] :
       {std::pair{"exit 3", "exited with status 3"}, {"kill -SEGV $$", "SIGSEGV"}}) {
    const SoakOutcome run = exec(once_on_glibc, {"sh", "-c", std::string("echo last words >&2; ") + ending});
    EXPECT_EQ(run.status, 1);
    ASSERT_THAT(kinds(run.cell("sh")), ElementsAre("crash"));
    EXPECT_THAT(run.cell("sh")["findings"][0].value("message", ""), HasSubstr(message));
    EXPECT_EQ(run.cell("sh")["findings"][0]["last_output"], "last words");
  }
}

TEST(Program, IsStoppedAtItsMemoryLimit) {
  const SoakOutcome run = exec(once_on_glibc + " --memory-limit 100MiB",
                               {"sh", "-c", test_program("behaviours") + " run_away; true"});
  EXPECT_THAT(kinds(run.cell("sh")), ElementsAre("memory_limit"));
  EXPECT_GT(run.cell("sh")["peak_resident_bytes"], 100 * mib);
}

TEST(Load, RunsAgainAndAgainOnTheSystemsAllocator) {
  const Sandbox folder;
  const SoakOutcome run = exec_in(
      folder, "--allocators jemalloc --checks budget",
      {"sh", "-c", "touch seen; until [ $(wc -l <seen) -ge 3 ]; do sleep 0.05; done"},
      {"--load", fmt::format(R"(sh -c '"$0" print_allocator >>seen' "{}")", test_program("behaviours"))});
  EXPECT_EQ(run.status, 0) << run.out;
  EXPECT_THAT(split(trim(folder.read("seen")), '\n'), testing::Each(testing::EndsWith("/libc.so.6")));
  EXPECT_GE(run.cell("sh", "jemalloc")["program"]["load_starts"], 3);
  EXPECT_EQ(run.cell("sh", "jemalloc")["program"]["load_failures"], 0);
}

TEST(Load, ThatKeepsFailingIsAnErrorWithItsLastOutput) {
  const SoakOutcome run =
      exec(once_on_glibc, {"sh", "-c", "touch tries; until [ $(wc -l <tries) -ge 4 ]; do sleep 0.05; done"},
           {"--load", "sh -c 'echo >>tries; echo no route; exit 7'"});
  EXPECT_EQ(run.status, 1);
  ASSERT_THAT(kinds(run.cell("sh")), ElementsAre("error"));
  EXPECT_THAT(run.cell("sh")["findings"][0].value("message", ""), HasSubstr("exited with status 7"));
  EXPECT_EQ(run.cell("sh")["findings"][0]["last_output"], "no route");
}

TEST(Leftovers, AreKilledWhenTheProgramOrItsLoadEnds) {
  const Sandbox folder;
  const SoakOutcome run =
      exec_in(folder, once_on_glibc,
              {"sh", "-c", R"("$0" leave_orphan; until [ $(wc -l <orphan) -ge 3 ]; do sleep 0.05; done)",
               test_program("behaviours")},
              {"--load", fmt::format("'{}' leave_orphan", test_program("behaviours"))});
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out, HasSubstr("while 1 of its processes still ran"));
  EXPECT_TRUE(orphans_are_gone(folder));
}

TEST(Leftovers, AreKilledWhicheverPartOfHeapsoakIsKilled) {
  const std::string config = fmt::format(
      "workloads: [{{name: a, command: ['{0}', leave_orphan_and_idle], load: ['{0}', "
      "leave_orphan_and_idle]}}]",
      test_program("behaviours"));
  for (const int generations_down : {0, 1, 2}) {
    LiveSoak live("serve", config, "--allocators glibc");
    ASSERT_TRUE(eventually([&] { return orphans_in(live.folder()).size() == 2; }));
    pid_t victim = live.program().pid();
    for (int step = 0; step < generations_down; ++step) victim = std::ranges::min(children_of(victim));
    ::kill(victim, SIGKILL);
    EXPECT_TRUE(eventually([&] { return orphans_are_gone(live.folder()); })) << generations_down;
  }
}

TEST(Program, ThatGoesIntoTheBackgroundIsFollowed) {
  const SoakOutcome run =
      exec(briefly_on_glibc + " --ready output:up", {"sh", "-c", "(echo up; " + idle_line() + ") &"});
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_GE(run.report["elapsed_seconds"], 1);
  EXPECT_THAT(run.out, testing::Not(HasSubstr("exited")));
}

TEST(Program, CanBeHeapsoakWithAllocatorsOfItsOwn) {
  const Sandbox folder;
  folder.write("inner.yaml", calls_config("allocate", 3));
  const SoakOutcome outer =
      exec_in(folder, once_on_glibc,
              heapsoak_command({"run", "inner.yaml", "--out", "inner", "--listen", "off", "--checks",
                                "budget", "--calls", "100", "--allocators", "glibc,jemalloc"}));
  ASSERT_EQ(outer.status, 0) << outer.out;
  EXPECT_EQ(Json::parse(folder.read("inner/report.json"))["cells"][1]["allocations"], 300);
}

TEST(Serve, StartsAProgramAgainThatHasEnded) {
  LiveSoak live(
      "serve",
      fmt::format(
          "workloads: [{{name: job, command: [sh, -c, \"echo >>runs; [ $(wc -l <runs) -lt 3 ] || {}\"]}}]",
          idle_line()),
      "--allocators glibc");
  const std::string labels = R"({workload="job",allocator="glibc"})";
  ASSERT_TRUE(eventually([&] {
    const std::string metrics = live.metrics();
    return series_value(metrics, "heapsoak_program_starts_total" + labels) == 3 &&
           series_value(metrics, "heapsoak_malloc_duration_seconds_count" + labels) > 1 &&
           series_value(metrics, "heapsoak_processes" + labels) == 1;
  }));
  EXPECT_EQ(series_value(live.metrics(), "heapsoak_calls_total" + labels), std::nullopt);
  EXPECT_EQ(http_request(live.url("/-/ready")).status, 200);
  const SoakOutcome stopped = live.stop(SIGTERM);
  EXPECT_EQ(stopped.status, 0);
  EXPECT_THAT(kinds(stopped.cell("job")), IsEmpty());
  EXPECT_GT(stopped.cell("job")["allocations"], 0);
}

TEST(Serve, RefusesCopiesThatALoadCouldNotTellApart) {
  const Sandbox folder;
  folder.write("c.yaml", "workloads: [{name: a, command: sleep 60, load: 'true'}]");
  const Outcome run =
      run_program(heapsoak_command({"serve", "c.yaml", "--allocators", "glibc,jemalloc"}), folder.path());
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(
      run.err,
      HasSubstr("pass {port} to the program and {port.NAME} to each service, or choose one allocator"));
}

TEST(Readiness, IsAskedAgainIfARequestGetsNoAnswer) {
  const char* server = R"(
    let asked = 0;
    require('http').createServer((_, answer) => ++asked > 2 ? process.exit() : asked > 1 && answer.end())
      .listen(process.env.HEAPSOAK_PORT, '127.0.0.1');)";
  // No proxy has any business with the check.
  ::setenv("http_proxy", "http://127.0.0.1:1", 1);
  const SoakOutcome run =
      exec(once_on_glibc + " --ready http://127.0.0.1:{port}/ --ready-timeout 20s", {"node", "-e", server},
           {"--load", "curl -s --noproxy 127.0.0.1 http://127.0.0.1:{port}/"});
  ::unsetenv("http_proxy");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
}

TEST(Allocator, OfTheMimallocKindTellsItsVersionInAnyNumberOfDigits) {
  const Sandbox folder;
  folder.write("mi.c", "int mi_version(void) { return NUMBER; }\nvoid mi_collect(int force) {}\n");
  for (const auto& [number, version] :
       {std::pair{"209", "2.0.9"}, {"3208", "3.2.8"}, {"30401", "3.4.1"}, {"2110", "2.1.10"}}) {
    compile_library(folder, {std::string("-DNUMBER=") + number, "mi.c",
                             source_dir() / "tests/modules/forwarding_allocator.c", "-o", "mi.so"});
    folder.write("c.yaml",
                 "{allocators: [{name: mine, library: mi.so}], workloads: [{name: w, builtin: compute}]}");
    EXPECT_THAT(heapsoak_in(folder, "check c.yaml").out, HasSubstr(version));
  }
}

}  // namespace
}  // namespace heapsoak::test
