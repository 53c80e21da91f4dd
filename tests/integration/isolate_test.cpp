#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>
#include <future>

#include "base/descendants.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

std::string routes_script(const std::string& name) { return source_dir() / "tests/programs/routes" / name; }

// A soak as short as these would take the filling of the cache for a leak.
std::string routes_load(const std::string& more = "8 2000") {
  return fmt::format("env ROUTES_UNCACHED=1 /usr/bin/python3 {} {{port}} {}", routes_script("load.py"), more);
}

// The soak is short, and the search has all the time that it needs.
void write_config(const Sandbox& folder, const std::string& work, const Words& command) {
  folder.write("soak.yaml", fmt::format("duration: 6s\nworkloads: [{{name: server, command: {}, {}}}]",
                                        Json(command).dump(), work));
}

SoakOutcome isolate_in(const Sandbox& folder, const std::string& load, const Words& command,
                       const std::string& more = "") {
  write_config(folder, "load: " + Json(load).dump() + more, command);
  return rerun_in(folder, "isolate", "soak.yaml --duration 200s");
}

Words routes_with(const Words& leaks) {
  Words words{test_program("routes"), "{port}", "4000"};
  words.insert(words.end(), leaks.begin(), leaks.end());
  return words;
}

const Json& isolation_of(const SoakOutcome& run) {
  if (run.report.is_null()) throw std::runtime_error(run.err);
  return run.report.at("isolations").at(0);
}

std::map<Words, Json> confirmed_in(const SoakOutcome& run) {
  std::map<Words, Json> causes;
  for (const Json& cause : isolation_of(run)["causes"]) {
    if (cause["confirmed"] == true) causes[cause["steps"]] = cause;
  }
  return causes;
}

Json only_cause(const SoakOutcome& run, const Words& steps) {
  const std::map<Words, Json> causes = confirmed_in(run);
  if (causes.size() != 1 || !causes.contains(steps)) throw std::runtime_error("other causes: " + run.out);
  return causes.at(steps);
}

// Each mostly waits: for its soak, its recording and its proofs.
void side_by_side(const std::vector<std::function<void()>>& cases) {
  std::vector<std::future<void>> running;
  running.reserve(cases.size());
  for (const auto& each : cases) running.push_back(std::async(std::launch::async, each));
  for (std::future<void>& each : running) EXPECT_NO_THROW(each.get());
}

// As a load, it makes a soak fail, whose finding offers `isolate`.
void expect_reproduces(const Sandbox& folder, const Json& cause, const Words& command, Words flags = {}) {
  const fs::path script = folder / "out" / cause["reproducer"].get<std::string>();
  flags.insert(flags.end(), {"--load", script.string() + " {port} 300"});
  const SoakOutcome soaked = exec("--allocators glibc --duration 10s", command, flags);
  EXPECT_THAT(failing_kinds(soaked.cells().at(0)), Contains("leak")) << soaked.out << read_file(script, mib);
  EXPECT_THAT(soaked.out,
              testing::ContainsRegex("heapsoak isolate --allocators glibc (--env [^ ]+ )*--load"));
  EXPECT_EQ(fs::status(script).permissions(), fs::perms::owner_all);
}

void names_a_login_and_a_route_and_stores_no_credential() {
  const Sandbox folder;
  const std::string key = "ROUTES_KEY=k3y-of-the-test";
  const SoakOutcome run =
      isolate_in(folder, routes_load(), routes_with({"session:5"}), ", env: {ROUTES_KEY: k3y-of-the-test}");
  EXPECT_EQ(run.status, 1);
  const Json cause =
      only_cause(run, {"POST /login with X-Api-Key", "GET /api/r5/{id} with X-Api-Key, Cookie"});
  EXPECT_THAT(run.out, StartsWith("== server. POST /login"));
  EXPECT_NEAR(cause["bytes_per_repeat"]["value"], 4000, 100);
  EXPECT_EQ(cause["needs_new_values"], false);
  EXPECT_THAT(cause["frames"].dump(), HasSubstr("serve_route"));
  EXPECT_THAT(isolation_of(run)["cleared"].get<Words>(),
              AllOf(Contains("POST /items"), Contains("GET /api/r4/{id}")));
  EXPECT_EQ(run_program({"grep", "-rq", "k3y-of-the-test", folder / "out"}).status, 1);
  expect_reproduces(folder, cause, routes_with({"session:5"}),
                    {"--env", key, "--env", "SECRET_X_API_KEY=k3y-of-the-test"});
  EXPECT_EQ(heapsoak_in(folder, "report out").report["isolations"], run.report["isolations"]);
}

void finds_every_cause_with_what_each_needs() {
  const SoakOutcome run =
      isolate_in(Sandbox(), routes_load("8 2000 6"), routes_with({"new:1", "query:3", "early:6"}));
  std::map<Words, Json> causes = confirmed_in(run);
  ASSERT_EQ(causes.size(), 3) << run.out;
  EXPECT_EQ(causes[{"GET /api/r1/{id}"}]["needs_new_values"], true) << run.out;
  EXPECT_EQ(causes[{"GET /api/r3/{id}?trace"}]["needs_new_values"], false) << run.out;
  EXPECT_EQ(causes[{"GET /api/r6/{id}"}]["needs_early_leave"], true) << run.out;
}

void counts_descriptors() {
  const SoakOutcome run = isolate_in(Sandbox(), routes_load("20 400"), routes_with({"descriptor:7"}));
  const Json cause = only_cause(run, {"GET /api/r7/{id}"});
  EXPECT_EQ(isolation_of(run)["resource"], "descriptors");
  EXPECT_NEAR(cause["count_per_repeat"]["value"], 1, 0.05);
  EXPECT_TRUE(cause["bytes_per_repeat"].is_null());
}

TEST(Isolate, NamesRoutes) {
  side_by_side({names_a_login_and_a_route_and_stores_no_credential, finds_every_cause_with_what_each_needs,
                counts_descriptors});
}

void names_commands(const std::string& protocol, const Words& steps) {
  SCOPED_TRACE(protocol);
  const Sandbox folder;
  const Words server{"/usr/bin/python3", routes_script("commands.py"), "serve", protocol, "{port}"};
  const SoakOutcome run = isolate_in(
      folder, fmt::format("/usr/bin/python3 {} load {} {{port}}", routes_script("commands.py"), protocol),
      server);
  const Json cause = only_cause(run, steps);
  EXPECT_THAT(cause["frames"].dump(), HasSubstr("commands.py"));
  expect_reproduces(folder, cause, server);
}

TEST(Isolate, NamesTheCommandsOfOtherProtocols) {
  side_by_side(
      {[] {
         names_commands("redis", {"PUT", "WATCH"});
       },
       [] {
         names_commands("lines", {"put", "watch"});
       },
       [] { names_commands("binary", {R"(a connection of 3 messages that opens with "\x00????????")"}); }});
}

void gives_each_start_its_own_service_and_folder() {
  const Sandbox folder;
  folder.write("soak.yaml", fmt::format(R"(duration: 6s
workloads:
- name: follower
  command: /usr/bin/python3 {0} serve {{port}}
  services: {{primary: "{1} {{port.primary}} 16"}}
  setup: touch {{dir}}/seed
  load: /usr/bin/python3 {0} load {{port}} {{port.primary}} {{dir}}/seed
)",
                                        routes_script("follower.py"), test_program("routes")));
  const Json cause = only_cause(rerun_in(folder, "isolate", "soak.yaml --duration 200s"), {"follow"});
  EXPECT_THAT(cause["credentials"].get<Words>(), ElementsAre("HEAPSOAK_DIR", "HEAPSOAK_PORT_PRIMARY"));
  EXPECT_THAT(cause["frames"].dump(), HasSubstr("follower.py"));
}

void names_one_of_several_loads() {
  const Sandbox folder;
  folder.write("visit.py",
               "import sys, time, urllib.request\nfor _ in range(20):\n"
               "    urllib.request.urlopen(f'http://127.0.0.1:{sys.argv[1]}/api/r{sys.argv[2]}/1').read()\n");
  folder.write("soak.yaml", fmt::format(R"(duration: 6s
workloads:
- name: shop
  command: {} {{port}} 4000 always:2
  loads:
    browse: /usr/bin/python3 visit.py {{port}} 1
    buy: /usr/bin/python3 visit.py {{port}} 2
)",
                                        test_program("routes")));
  const SoakOutcome run = rerun_in(folder, "isolate", "soak.yaml --duration 200s");
  const Json cause = only_cause(run, {"buy"});
  EXPECT_NEAR(cause["bytes_per_repeat"]["value"], 20 * 4000, 4000);
  EXPECT_THAT(isolation_of(run)["cleared"].get<Words>(), ElementsAre("browse"));
  expect_reproduces(folder, cause, routes_with({"always:2"}));
}

void shrinks_the_inputs_of_a_module() {
  const Sandbox folder;
  fs::create_directory(folder / "corpus");
  for (int number = 0; number < 30; ++number) {
    const std::string mark = number == 7 ? "<!" : number == 21 ? "&&&" : "<&&";
    folder.write(fmt::format("corpus/{}", number), std::string(100, 'a') + mark + std::string(50, 'z'));
  }
  folder.write("soak.yaml", "duration: 3s\n" + module_config("marked_inputs", "inputs: corpus, rate: 20000"));
  const SoakOutcome run = rerun_in(folder, "isolate", "soak.yaml --duration 200s");
  std::map<Words, Json> causes = confirmed_in(run);
  ASSERT_EQ(causes.size(), 2) << run.out;
  Json& entities = causes[{folder / "corpus/21"}];
  EXPECT_EQ(entities["shrunk_input_bytes"], 3);
  EXPECT_THAT(entities["frames"].dump(), HasSubstr("read_entities"));
  EXPECT_EQ(causes[{folder / "corpus/7"}]["shrunk_input_bytes"], 2);
  const Outcome reproduced = run_program({folder / "out" / entities["reproducer"].get<std::string>()});
  EXPECT_THAT(reproduced.out, testing::ContainsRegex("gained [12][0-9]{4} KiB")) << reproduced.err;
  EXPECT_THAT(heapsoak_in(folder, "run soak.yaml --allocators glibc --listen off --out again").out,
              HasSubstr("heapsoak isolate --allocators glibc"));
}

TEST(Isolate, TakesServicesLoadsAndInputs) {
  side_by_side({gives_each_start_its_own_service_and_folder, names_one_of_several_loads,
                shrinks_the_inputs_of_a_module});
}

void passes_a_healthy_server_and_refuses_a_program_without_a_load() {
  const Sandbox folder;
  write_config(folder, "load: " + Json(routes_load("8 3000")).dump(), routes_with({}));
  const SoakOutcome run = rerun_in(folder, "isolate", "soak.yaml --duration 30s");
  EXPECT_EQ(run.status, 0) << run.out;
  EXPECT_EQ(isolation_of(run)["outcome"], "level");
  EXPECT_THAT(isolation_of(run)["causes"], IsEmpty());
  const SoakOutcome refused = rerun_in(Sandbox(), "isolate", "--duration 5s", routes_with({}));
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("neither a program with a load nor a module with inputs"));
}

void leaves_nothing_after(int signal) {
  const Sandbox folder;
  write_config(folder, "load: " + Json(routes_load()).dump(), routes_with({"always:1"}));
  Program heapsoak(heapsoak_command({"isolate", "soak.yaml", "--out", "out"}), folder.path());
  // A load whose pace changes can leave the soak in doubt, and it then goes on for up to two minutes.
  ASSERT_TRUE(eventually([&] { return heapsoak.err().find("searching") != std::string::npos; },
                         std::chrono::minutes(3)))
      << heapsoak.err();
  std::vector<ProcessStat> started;
  ASSERT_TRUE(eventually([&] { return (started = Descendants(heapsoak.pid()).find()).size() >= 3; }));
  const Outcome outcome = heapsoak.stop(signal);
  for (const ProcessStat& each : started) {
    EXPECT_TRUE(eventually(
        [&] { return read_process_stat(each.pid).value_or(ProcessStat{.is_dead = true}).is_dead; }));
  }
  if (signal == SIGKILL) return;
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(isolation_of(with_report(outcome, folder))["interrupted"], true);
  EXPECT_THAT(outcome.out, Not(HasSubstr("Confirmed")));
}

TEST(Isolate, EndsEarlyWithoutALeakOrAtASignal) {
  side_by_side({passes_a_healthy_server_and_refuses_a_program_without_a_load,
                [] { leaves_nothing_after(SIGINT); }, [] { leaves_nothing_after(SIGKILL); }});
}

}  // namespace
}  // namespace heapsoak::test
