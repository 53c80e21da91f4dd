#include "config/kinds/command.hpp"

#include <gmock/gmock.h>

#include "config/read_plan.hpp"
#include "config/shell_words.hpp"
#include "support/property.hpp"
#include "support/sandbox.hpp"

namespace heapsoak {
namespace {

using Texts = std::vector<std::string>;

WorkloadPlan command_workload(const std::string& keys) {
  return parse_config("workloads:\n  - {name: w, " + keys + "}", "/etc/soak/c.yaml").workloads.at(0);
}

TEST(ShellWords, FollowAShellsQuotingAndExpandNothing) {
  EXPECT_EQ(split_shell_words(R"( a  'b c' "d \"e\" \n" f\ g '' $HOME *;x'\' )"),
            (Texts{"a", "b c", R"(d "e" \n)", "f g", "", "$HOME", R"(*;x\)"}));
  EXPECT_THAT(test::error_of([] { split_shell_words("a 'b"); }), testing::HasSubstr("a ' is not closed"));
}

TEST(ShellWords, ComeBackAsTheyWereJoined) {
  test::check_property(
      [](const Texts& words) { RC_ASSERT(split_shell_words(join_shell_words(words)) == words); });
}

TEST(Command, IsAListOrALine) {
  const WorkloadPlan workload =
      command_workload(R"(command: [a, "{port}", "", 010], load: "b -x 'c d'", env: {K: 1})");
  const auto& command = std::get<CommandPlan>(workload.kind);
  EXPECT_EQ(command.words, (Texts{"a", "{port}", "", "010"}));
  EXPECT_EQ(command.loads.at(0).words, (Texts{"b", "-x", "c d"}));
  EXPECT_EQ(command.directory, "/etc/soak");
  EXPECT_EQ(command.ready.kind, ReadyKind::port);
  EXPECT_EQ(workload.schedule, Schedule::free);
  EXPECT_EQ(command.env, (Settings{{"K", "1"}}));
}

TEST(Command, HasEveryFormOfReadiness) {
  const std::vector<std::tuple<std::string, ReadyKind, Texts>> cases{
      {"none", ReadyKind::none, {}},
      {"port", ReadyKind::port, {"", "{port}"}},
      {"8080", ReadyKind::port, {"", "8080"}},
      {"'[::1]:80'", ReadyKind::port, {"::1", "80"}},
      {"{port: '{port}', timeout: 1m}", ReadyKind::port, {"", "{port}"}},
      {"'http://localhost'", ReadyKind::http, {"localhost", "80", "/"}},
      {"{http: 'http://127.0.0.1:{port}?a=/b#c'}", ReadyKind::http, {"127.0.0.1", "{port}", "/?a=/b"}},
      {"'output:see http://x'", ReadyKind::output, {"see http://x"}},
      {"{command: [test, -e, a b]}", ReadyKind::command, {"test", "-e", "a b"}}};
  for (const auto& [text, kind, words] : cases) {
    const Readiness ready = command_workload("command: a, ready: " + text).as_kind<CommandPlan>()->ready;
    EXPECT_EQ(std::pair(ready.kind, ready.words), std::pair(kind, words)) << text;
  }
}

TEST(Command, RefusesWhatItCannotDo) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"command: []", "it names no program"},
      {"command: [a, {port}]", "write \"{port}\" in quotes"},
      {"command: a, env: {P: {port}}", "write \"{port}\" in quotes"},
      {R"(command: ["a\0b"])", "NUL"},
      {"command: a, threads: 2", "has no calls"},
      {"command: a, schedule: rounds", "always runs free"},
      {"command: a, budget: {p99: 1ms}", "its only budget is peak_resident"},
      {"command: a, ready: 70000", "is none of"},
      {"command: a, ready: 'https://a'", "does not start with http://"},
      {"command: a, ready: {port: 1, output: b}", "takes one of"},
      {"command: a, builtin: parser", "not both"},
      {"builtin: parser, load: a", "only a command takes this"}};
  for (const std::pair<std::string, std::string>& each : cases) {
    EXPECT_THAT(test::error_of([&] { command_workload(each.first); }),
                testing::AllOf(testing::HasSubstr("c.yaml:2"), testing::HasSubstr(each.second)));
  }
}

}  // namespace
}  // namespace heapsoak
