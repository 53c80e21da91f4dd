// A command with its neighbours: services, setup, files, folders, and loads that take turns.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>

#include "base/descendants.hpp"
#include "base/text.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string redis_service = "redis-server --port {port.cache} --bind 127.0.0.1 --dir {dir}";
const std::string asking_load = "curl -sSf --rate 50/s http://127.0.0.1:{port}/[1-10]";

// `front` beside Redis, with further lines of the workload.
std::string front_config(const std::string& more, const std::string& load = "load: " + asking_load) {
  return fmt::format(R"(allocators: [glibc]
workloads:
  - name: front
    command: [{}, 127.0.0.1, "{{port}}", 0, "{{port.cache}}"]
    {}
{})",
                     test_program("front"), load, more);
}

Words lines_of(const Sandbox& folder, const std::string& name) {
  Words lines = split(try_read_file(folder / name).value_or(""), '\n');
  std::erase(lines, "");
  return lines;
}

TEST(Services, AreEachCellsOwnAndAreNotJudged) {
  const Sandbox folder;
  folder.write("app/note.in", "{port.cache} {dir}\n");
  const std::string keys = fmt::format(R"(    allocators: [glibc, mimalloc]
    folder: app
    files: {{sub/note: app/note.in}}
    setup: sh -c 'redis-cli -p {{port.cache}} incr starts | grep -x 1 && cat {{dir}}/sub/note >>seen'
    services:
      cache: {}
      leaky: [{}, blocks, 3000, 0]
)",
                                       redis_service, test_program("two_leaks"));
  const SoakOutcome run = soak_in(folder, front_config(keys), "--duration 10s");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_EQ(run.cells().size(), 2);
  // The trial start, and the two cells.
  const Words seen = lines_of(folder, "app/seen");
  ASSERT_EQ(std::set(seen.begin(), seen.end()).size(), 3);
  for (const std::string& line : seen) EXPECT_FALSE(fs::exists(line.substr(line.find(' ') + 1))) << line;
  EXPECT_EQ(run.cell("front")["program"]["processes_seen"], 1);
  EXPECT_EQ(heapsoak_in(folder, "report out").status, 0);
}

TEST(Services, PassALoadOnToTheProgram) {
  const SoakOutcome run = soak(fmt::format(R"(allocators: [glibc]
workloads:
  - name: redis
    command: redis-server --port {{port}} --bind 127.0.0.1 --dir {{dir}}
    ready: "http://127.0.0.1:{{port.web}}/"
    load: curl -sSf --rate 50/s http://127.0.0.1:{{port.web}}/[1-10]
    services:
      web:
        command: sh -c 'until "$0" 127.0.0.1 {{port.web}} 0 {{port}}; do sleep 0.05; done' {}
        ready: none
)",
                                           test_program("front")),
                               "--duration 5s --checks budget");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  const Json& decisions = run.cell("redis")["decisions"];
  EXPECT_EQ((*std::ranges::find(decisions, "load_reaches",
                                [](const Json& each) { return each["rule"]; }))["outcome"],
            "pass");
}

TEST(AService, ThatDiesMakesTheCellInconclusiveThoughTheProgramExitsOfIt) {
  const SoakOutcome run = soak(
      front_config("    services: {cache: '" + redis_service + "'}\n",
                   "loads: {ask: '" + asking_load + "', end: 'redis-cli -p {port.cache} shutdown nosave'}"),
      "--duration 1m");
  EXPECT_EQ(run.status, 3) << run.out << run.err;
  EXPECT_THAT(kinds(run.cell("front")), IsEmpty());
  EXPECT_THAT(run.cell("front")["inconclusive_because"],
              ElementsAre(testing::AllOf(HasSubstr("its service cache exited with status 0"),
                                         HasSubstr("ready to exit"))));
}

TEST(AService, HidesNoCrashOfTheProgram) {
  const SoakOutcome run = soak(R"(allocators: [glibc]
workloads:
  - name: w
    command: sh -c 'touch {dir}/over; kill -SEGV $$'
    services: {follower: "sh -c 'until test -e {dir}/over; do sleep 0.3; done; exit 1'"})",
                               "--duration 1m");
  EXPECT_THAT(kinds(run.cell("w")), ElementsAre("crash"));
}

TEST(AService, OrASetupThatFailsAtOnceIsExitTwoWithItsOutput) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"(services: {cache: "sh -c 'echo no room; exit 4' {port.cache}"})",
       "its service cache exited with status 4 before it was ready"},
      {R"(services: {cache: {command: "sh -c 'echo no room; exec sleep 100' {port.cache}", ready: {timeout: 1s}}})",
       "was not ready after"},
      {"services: {cache: '" + redis_service + "'}\n    setup: sh -c 'echo no room; exit 5'",
       "its setup exited with status 5"}};
  for (const auto& [keys, cause] : cases) {
    const SoakOutcome run = soak(front_config("    " + keys), "--duration 1m");
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, testing::AllOf(HasSubstr(cause), HasSubstr("no room")));
  }
}

TEST(Services, AndTheirFolderDoNotOutliveAKill) {
  for (const bool kills_watcher : {false, true}) {
    LiveSoak live("run",
                  front_config("    setup: sh -c 'echo {dir} >>folders'\n    services: {cache: '" +
                               redis_service + " --daemonize yes --pidfile {dir}/pid'}\n"),
                  "--duration 10m");
    ASSERT_TRUE(eventually([&] { return live.cell("front")["program"]["load_starts"] > 0; }));
    const std::vector<ProcessStat> all = Descendants(live.program().pid()).find();
    ASSERT_EQ(std::ranges::count(all, "redis-server", &ProcessStat::name), 1);
    if (kills_watcher) ::kill(live.workers().begin()->second, SIGKILL);
    live.program().stop(SIGKILL);
    EXPECT_TRUE(eventually([&] {
      return !fs::exists(lines_of(live.folder(), "folders").back()) &&
             std::ranges::all_of(all, [](const ProcessStat& each) {
               return read_process_stat(each.pid).value_or(ProcessStat{.is_dead = true}).is_dead;
             });
    }));
  }
}

// The outcome under two loads, which note their turns.
SoakOutcome under_two_loads(const Sandbox& folder, const std::string& first, const std::string& second) {
  const std::string loads =
      fmt::format(R"(loads: {{first: "sh -c 'echo a >>turns; {}'", second: "sh -c 'echo b >>turns; {}'"}})",
                  first, second);
  return soak_in(folder, front_config("    services: {cache: '" + redis_service + "'}\n", loads),
                 "--duration 5s --checks budget");
}

TEST(Loads, TakeTurns) {
  const Sandbox folder;
  EXPECT_EQ(under_two_loads(folder, asking_load, asking_load).status, 0);
  EXPECT_THAT(join(lines_of(folder, "turns"), ""), testing::MatchesRegex("(ab){2,}a?"));
}

TEST(Loads, OfWhichOneHasNoTurnOrGivesNoWorkAreADoubt) {
  const SoakOutcome stuck = under_two_loads(Sandbox(), "while " + asking_load + "; do :; done", asking_load);
  EXPECT_THAT(stuck.cell("front")["inconclusive_because"], ElementsAre(HasSubstr("second had none")));
  const SoakOutcome astray =
      under_two_loads(Sandbox(), asking_load, "redis-cli -p {port.cache} -r 5 -i 0.05 ping");
  EXPECT_THAT(astray.cell("front")["inconclusive_because"],
              ElementsAre(HasSubstr("turns of the load second")));
}

TEST(Loads, AreNamedWhenTheyFail) {
  EXPECT_THAT(under_two_loads(Sandbox(), "exit 7", asking_load).out, HasSubstr("The load first failed"));
}

TEST(ASetup, IsCutShortByTheEndOfTheRun) {
  const SoakOutcome run = soak(
      "allocators: [glibc]\nworkloads: [{name: w, command: 'true', setup: sleep 1000}]", "--duration 1s");
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.cell("w")["inconclusive_because"], ElementsAre(HasSubstr("while it waited for its setup")));
}

TEST(ASetup, IsCutShortByAnInterruptionOfTheTrialStart) {
  const Sandbox folder;
  folder.write("c.yaml",
               "workloads: [{name: w, command: 'true {port}', setup: sh -c 'touch begun; exec sleep 1000'}]");
  Program run(heapsoak_command(split("run c.yaml --duration 1h --listen off", ' ')), folder.path());
  ASSERT_TRUE(eventually([&] { return fs::exists(folder / "begun"); }));
  EXPECT_EQ(run.stop(SIGINT).status, 3);
}

TEST(Explain, GivesEachRunItsOwnServicesAndFolder) {
  const Sandbox folder;
  folder.write(
      "c.yaml",
      front_config("    setup: sh -c 'mkdir {dir}/data && echo {dir} >>folders'\n    services: {cache: '" +
                   redis_service + "'}\n"));
  const SoakOutcome run = rerun_in(folder, "explain", "c.yaml --duration 8s");
  EXPECT_TRUE(run.report["explanations"][0]["live_blocks"].is_number()) << run.out << run.err;
  const Words folders = lines_of(folder, "folders");
  EXPECT_GE(std::set(folders.begin(), folders.end()).size(), 3);
}

}  // namespace
}  // namespace heapsoak::test
