#include "config/read_plan.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "config/yaml/tree.hpp"
#include "support/property.hpp"
#include "support/sandbox.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::StartsWith;

const std::string one_workload = "workloads:\n  - name: w\n    builtin: parser\n";

const std::string full_config = R"(duration: 1h30m
seed: 010
memory_limit: 2 GiB
trend: {min_growth: 5%, window: 2d}
allocators:
  - glibc
  - {name: two, base: glibc, env: {MALLOC_ARENA_MAX: 2}}
workloads:
  - &first
    name: parse
    builtin: parser
    params: {variant: "arena"}
    rate: 1_000
    budget: {allocations_per_call: 1e3, p99: 2ms}
  - <<: *first
    name: other
    threads: 3
    inputs: corpus/
    allow: {two: [leak]}
)";

Plan parse(const std::string& text) { return parse_config(text, "/etc/c.yaml"); }

std::string repeated(const std::string& text, std::size_t times) {
  std::string whole;
  while (times-- > 0) whole += text;
  return whole;
}

void expect_full_config(const Plan& plan) {
  EXPECT_EQ(plan.duration, 90min);
  EXPECT_EQ(plan.seed, 10);
  EXPECT_EQ(plan.memory_limit, 2 * gib);
  EXPECT_DOUBLE_EQ(plan.min_growth, 0.05);
  EXPECT_EQ(plan.allocators.at(1).env, (Settings{{"MALLOC_ARENA_MAX", "2"}}));
  const WorkloadPlan& merged = plan.workloads.at(1);
  EXPECT_EQ(merged.name, "other");
  EXPECT_EQ(merged.params, (Settings{{"variant", "arena"}}));
  EXPECT_EQ(merged.rate, 1000);
  EXPECT_EQ(merged.schedule, Schedule::free);
  EXPECT_EQ(merged.budget.at("allocations_per_call"), 1000);
  EXPECT_EQ(merged.input_paths.at(0), "/etc/corpus");
  EXPECT_TRUE(merged.allows("two", FindingKind::leak));
  EXPECT_FALSE(merged.allows("glibc", FindingKind::leak));
  EXPECT_TRUE(merged.allows("glibc", FindingKind::retention));
}

TEST(Config, MeansTheSameHoweverItWasSaved) {
  test::check_property(
      [](bool mark, bool crlf, bool dashes, bool dots, bool last_newline) {
        std::string text = mark ? "\xEF\xBB\xBF" : "";
        for (const char letter : (dashes ? "---\n" : "") + full_config + (dots ? "...\n" : "")) {
          if (letter == '\n')
            text += *rc::gen::element("", "  ", " # it's a \"comment") + std::string(crlf ? "\r" : "");
          text += letter;
        }
        if (!last_newline) text.resize(text.size() - (crlf ? 2 : 1));
        expect_full_config(parse(text));
      },
      60);
}

TEST(Config, ThatIsDamagedIsReadOrRefusedWithALine) {
  test::check_property(
      [] {
        std::string text = full_config;
        const std::string marks = ":-,[]{}&*!|>'\"%@#?<\t\n \xFF" + std::string(1, '\0');
        for (int edits = *rc::gen::inRange(1, 4); edits > 0; --edits) {
          const auto at = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, text.size()));
          text.replace(at, *rc::gen::element(0, 1, 9), 1, *rc::gen::elementOf(marks));
        }
        const std::string error = test::error_of([&] { parse(text); });
        RC_ASSERT(error == "no error" || testing::Value(error, ContainsRegex("^/etc/c.yaml:[0-9]+: ")));
      },
      1000);
}

TEST(Config, IsRefusedWithLineAndCause) {
  std::string bomb = "x-0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 12; ++i)
    bomb += fmt::format("x-{0}: &a{0} [{1}x]\n", i, repeated(fmt::format("*a{}, ", i - 1), 8));
  for (const auto& [text, line, cause] : std::vector<std::tuple<std::string, int, std::string>>{
           {"", 1, "empty"},
           {"# nothing\n---\n", 1, "empty"},
           {",", 1, "not valid YAML"},
           {"just text", 1, "expected a map"},
           {"seed: 1\n", 1, "'workloads' is missing"},
           {one_workload + "duraton: 1h\n", 4, "did you mean 'duration'"},
           {one_workload + "    buget: {}\n", 4, "did you mean 'budget'"},
           {one_workload + "    allow: [laek]\n", 4, "did you mean 'leak'"},
           {one_workload + "    allow: {glibx: [leak]}\n", 4, "did you mean 'glibc'"},
           {one_workload + "    variant_of: v\n", 4, "unknown name 'v'"},
           {one_workload + "    module: a.so\n", 4, "not both"},
           {one_workload + "    name: again\n", 4, "repeated; it is also on line 2"},
           {one_workload + "  - {name: w, builtin: cache}\n", 4, "'w' is repeated"},
           {one_workload + "---\nseed: 2\n", 4, "second document"},
           {one_workload + "calls: -5\n", 4, "negative"},
           {one_workload + "calls: 1.5\n", 4, "whole"},
           {one_workload + "calls:\nseed: 1\n", 4, "no value"},
           {one_workload + "    threads: 0\n", 4, "threads"},
           {one_workload + "    rate: .nan\n", 4, "rate"},
           {one_workload + "duration: 60\n", 4, "unit"},
           {one_workload + "allocators: []\n", 4, "empty"},
           {one_workload + "allocators: [jemaloc]\n", 4, "did you mean 'jemalloc'"},
           {"seed: \"1\n" + one_workload, 1, "never closed"},
           {"workloads:\n\t- name: w\n", 2, "tab"},
           {"x-a: &a [*a]\n", 1, "cycle"},
           {"x-a: &a {<<: *a}\n", 1, "cycle"},
           {bomb, 6, "limit of 100,000 values"},
           {"x-a: " + repeated("[", 100'000), 1, "limit of 32 levels"},
           {"x-a:\n" + repeated("- ", 50'000), 2, "limit of 32 levels"}}) {
    const std::string& config = text;
    EXPECT_THAT(test::error_of([&] { parse(config); }),
                AllOf(StartsWith(fmt::format("/etc/c.yaml:{}: ", line)), HasSubstr(cause)))
        << text.substr(0, 200);
  }
}

TEST(Config, ThatIsTooLongIsRefusedUnread) {
  const test::Sandbox folder;
  const fs::path file = folder.write("c.yaml", one_workload + std::string(yaml::most_bytes, '\n'));
  EXPECT_THAT(test::error_of([&] { read_config(file); }), HasSubstr("256 KiB"));
}

TEST(Config, GivesWayToFlagsAndFitsTheMachine) {
  const test::Sandbox folder;
  const fs::path file = folder.write(
      "c.yaml", "duration: 1h\nworkloads: [{name: a, module: /proc/self/exe}, {name: b, module: absent.so}]");
  const Plan plan = complete_plan(read_config(file), {.calls = 200, .allocators = "glibc", .workloads = "a"},
                                  {.cores = 8, .memory_bytes = 15 * gib}, {});
  EXPECT_EQ(plan.duration, std::nullopt);
  EXPECT_EQ(plan.calls, 200);
  EXPECT_EQ(plan.workloads.size(), 1);
  EXPECT_EQ(plan.jobs, 7);
  EXPECT_LE(3 * plan.memory_limit, 15 * gib);
  EXPECT_GE(plan.memory_limit, 4 * gib);
}

TEST(Config, IsDecodedBeforeItIsStored) {
  const std::string text = "workloads: [{name: a, builtin: parser}]\n";
  std::string wide = "\xFF\xFE";
  for (const char letter : text) (wide += letter) += '\0';
  EXPECT_EQ(parse(wide).config_text, text);
  EXPECT_EQ(parse("# caf\xE9\n" + text).workloads.size(), 1);
  EXPECT_THAT(test::error_of([] { parse("\nworkloads: [{name: caf\xE9, builtin: parser}]"); }),
              testing::HasSubstr("c.yaml:2: this is not UTF-8"));
}

}  // namespace
}  // namespace heapsoak
