#include "export/metrics.hpp"

#include <gmock/gmock.h>

#include "analysis/judge.hpp"
#include "base/text.hpp"
#include "support/made_run.hpp"
#include "support/sandbox.hpp"

namespace heapsoak::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using namespace std::chrono_literals;

std::string series(const std::string& name, const std::string& more_labels, const std::string& value) {
  return fmt::format("\nheapsoak_{}{{workload=\"w0\",allocator=\"a0\"{}}} {}\n", name, more_labels, value);
}

// One cell, which has every figure that there is.
struct Metrics : testing::Test {
  Metrics() {
    test::change_plan(run, [&](Plan& plan) {
      plan.checks.trend = false;
      plan.duration = 1h;
      plan.serving = true;
      plan.workloads[0].rate = 50;
    });
    run.elapsed = 100s;
    run.commit = Commit{"2c"};
    run.gate = {.cells = {{cell.workload, cell.allocator, {{.commit = Commit{"0a"}}}}}};
    const Counts counts{{.age = 90,
                         .allocations = 3330,
                         .frees = 3000,
                         .allocated_bytes = 9000,
                         .skipped_allocations = 0,
                         .skipped_allocated_bytes = 0,
                         .max_allocations_per_call = 37,
                         .live_bytes = 500,
                         .peak_live_bytes = 600}};
    run.processes.front().state.counts = cell.state.counts = counts;
    cell.state.latest = {.age = 100,
                         .time_ns = 70'000'000'000,
                         .minor_faults = 1,
                         .major_faults = 0,
                         .resident_bytes = 4096,
                         .peak_resident_bytes = 8192,
                         .harness_bytes = 96,
                         .held_bytes = 3000,
                         .allocator_allocated_bytes = 500};
    cell.state.latency = {{{latency_bucket(1200), 99}, {latency_bucket(4'000'000), 1}}, 4'118'800};
    cell.state.holdings.resources["threads"].limit = 9;
    cell.add(Sample{.time_ns = 40'000'000'000}, 1h);
    cell.add(cell.state.latest, 1h);
    cell.add(YoungComparison{.age = 100, .aged_ticks = 30, .young_ticks = 20}, 1h);
  }

  std::string leaking() const {
    RunResult result = judge_run(run);
    result.cells[0].findings = {
        {.kind = FindingKind::leak,
         .growth_bytes_per_hour = 1024,
         .seconds_to_limit = 77,
         .forecast = {{.likely = 500, .low = 400, .high = 700}},
         .sites = {{{30, 0, {"f (a.c:1)", "g"}}, {20, 0, {"h"}}, {10, 0, {"f (a.c:1)", "main"}}}}},
        {.kind = FindingKind::resource_leak, .seconds_to_limit = 5, .resource = Part::threads}};
    result.cells[0].measures.account.held_not_live = 1000;
    result.cells[0].measures.last_known = {
        .stack_bytes = 64, .threads = 3, .served_bytes = 9, .replies = 2, .error_replies = 1};
    for (Figure Sample::*figure : {&Sample::runtime_used_bytes, &Sample::runtime_external_bytes,
                                   &Sample::runtime_heap_limit_bytes, &Sample::runtime_collections})
      result.cells[0].measures.last_known.*figure = 1;
    result.cells[0].verdict = Verdict::pass;
    result.cells[0].trends =
        TrendJudgement{.resident_bytes_per_hour = 2048, .growth_bound_bytes_per_hour = 3600};
    result.cells[0].baseline = BaselineComparison{.time_ratio = 1.5};
    return join(render_metrics(result), "") + render_night_metrics(result);
  }

  RunRecord run = planned_run(1, 1);
  ProcessRecord& cell = (*std::next(run.processes.begin()));
};

TEST_F(Metrics, HoldTheCellsFigures) {
  const std::string text = leaking();
  for (const std::string& line : {series("calls_total", "", "100"),
                                  series("counted_calls_total", "", "90"),
                                  series("slowdown_ratio", "", "1.5"),
                                  series("target_calls_per_second", "", "50"),
                                  series("finding", R"(,kind="leak",allowed="false")", "1"),
                                  series("finding", R"(,kind="hang",allowed="false")", "0"),
                                  series("finding_growth_bytes_per_hour", R"(,kind="leak")", "1024"),
                                  series("site_growth_bytes", R"x(,site="f (a.c:1)")x", "40"),
                                  series("time_to_memory_limit_seconds", "", "77"),
                                  series("forecast_resident_bytes", R"(,estimate="high")", "700"),
                                  series("time_to_resource_limit_seconds", R"(,resource="threads")", "5"),
                                  series("resources", R"(,resource="threads")", "3"),
                                  series("resource_limit", R"(,resource="threads")", "9"),
                                  series("outside_heap_bytes", R"(,part="stacks")", "64"),
                                  series("growth_bound_bytes_per_second", "", "1"),
                                  series("waste_bytes", "", "1000"),
                                  series("night_commits_info", R"(,range="0a..2c")", "1"),
                                  series("call_duration_seconds_bucket", R"(,le="1e-06")", "0"),
                                  series("call_duration_seconds_bucket", R"(,le="1.5e-06")", "99"),
                                  series("call_duration_seconds_bucket", R"(,le="0.003")", "99"),
                                  series("call_duration_seconds_bucket", R"(,le="0.005")", "100"),
                                  std::string("\nheapsoak_planned_duration_seconds 3600\n")}) {
    EXPECT_TRUE(text.find(line) != std::string::npos) << line;
  }
}

TEST_F(Metrics, StopACellsAgeAndTurnWhenItEnds) {
  cell.state.in_turn = true;
  EXPECT_THAT(leaking(), HasSubstr(series("cell_age_seconds", "", "60")));
  EXPECT_THAT(leaking(), HasSubstr(series("cell_in_turn", "", "1")));
  cell.state.end = {EndKind::crash};
  EXPECT_THAT(leaking(), HasSubstr(series("cell_age_seconds", "", "30")));
  EXPECT_THAT(leaking(), HasSubstr(series("cell_in_turn", "", "0")));
  EXPECT_THAT(leaking(), HasSubstr(series("cell_up", "", "0")));
}

TEST_F(Metrics, HaveNoSeriesForWhatIsUnknown) {
  const RunRecord fresh = planned_run(1, 1);
  const std::string text = join(render_metrics(judge_run(fresh)), "");
  for (const char* name : {"cell_age", "counted_calls", "slowdown_ratio", "target_calls", "planned_duration",
                           "finding_growth", "live_bytes"}) {
    EXPECT_THAT(text, Not(HasSubstr(std::string("heapsoak_") + name)));
  }
}

std::string project_file(const char* path) { return read_file(source_dir() / path, mib); }

TEST_F(Metrics, AreThoseOfTheReference) {
  std::set<std::string> exported;
  const std::string of_module = leaking();
  test::change_plan(run, [&](Plan& plan) {
    plan.workloads[0] = {
        .name = "w0", .kind = WasmPlan{.has_counting_build = true}, .builds = Builds{plan.allocators}};
  });
  cell.state.wasm.emplace();
  for (const WasmField& field : wasm_fields) *cell.state.wasm.*field.member = 1;
  cell.state.latest.age = 200;
  cell.state.latest.touched_bytes = cell.state.latest.node_resident_bytes = 1;
  cell.add(cell.state.latest, 1h);
  const std::string of_wasm = leaking();
  test::change_plan(run, [&](Plan& plan) { plan.workloads[0] = {.name = "w0", .kind = CommandPlan{}}; });
  cell.state.program = {.load_starts = 1, .load_failures = 0};
  for (const std::string& line : split(of_module + of_wasm + leaking(), '\n')) {
    if (line.starts_with("# TYPE ")) exported.insert(line.substr(7));
  }
  std::set<std::string> documented;
  for (const std::string& line : split(project_file("docs/metrics.md"), '\n')) {
    if (!line.starts_with("| `heapsoak_")) continue;
    documented.insert(
        fmt::format("{} {}", line.substr(3, line.find_first_of("`{", 3) - 3), trim(split(line, '|').at(2))));
  }
  EXPECT_THAT(documented, testing::ContainerEq(exported));
}

// promtool accepts a rule, and its own tests, with a metric that does not exist.
TEST_F(Metrics, IncludeAllThatTheRulesUseAndEveryKindHasAnAlert) {
  const std::string rules = project_file("deploy/prometheus/rules.yml");
  const std::string text = leaking();
  for (std::size_t at = rules.find("heapsoak_"); at != std::string::npos;
       at = rules.find("heapsoak_", at + 1)) {
    const std::string name =
        rules.substr(at, rules.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", at) - at);
    const auto has = [&](const char* next) { return text.find("\n" + name + next) != std::string::npos; };
    EXPECT_TRUE(rules[at - 1] == ':' || has("{") || has(" ")) << name;
  }
  for (const std::string_view kind : finding_names) {
    // It is always allowed.
    if (kind == "retention") continue;
    EXPECT_TRUE(rules.find(fmt::format(R"({{kind="{}", allowed="false"}})", kind)) != std::string::npos)
        << kind;
  }
}

}  // namespace
}  // namespace heapsoak::test
