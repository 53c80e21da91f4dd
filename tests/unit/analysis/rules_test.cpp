// Each rule, on a made-up record that it must speak about, and on a healthy one that it must not.
#include <gmock/gmock.h>
#include <sys/wait.h>

#include "analysis/restarts/standing_findings.hpp"
#include "support/made_cell.hpp"

namespace heapsoak::test {
namespace {

using namespace std::chrono_literals;
using enum heapsoak::Outcome;

struct Example {
  std::string_view rule;
  heapsoak::Outcome outcome;
  Verdict verdict;
  MadeProcess process;
  std::function<void(MadeCell&)> change = [](MadeCell&) {};
  std::function<CellResult(MadeCell&)> judge = [](MadeCell& it) { return it.judge(); };
};

void PrintTo(const Example& example, std::ostream* out) {
  *out << example.rule << '_' << name_of(example.outcome);
}

Example fails(
    std::string_view rule, const MadeProcess& process,
    std::function<void(MadeCell&)> change = [](MadeCell&) {}) {
  return {rule, fail, Verdict::fail, process, std::move(change)};
}

Example doubts(
    std::string_view rule, const MadeProcess& process,
    std::function<void(MadeCell&)> change = [](MadeCell&) {}) {
  return {rule, inconclusive, Verdict::inconclusive, process, std::move(change)};
}

Example excuses(
    std::string_view rule, const MadeProcess& process,
    std::function<void(MadeCell&)> change = [](MadeCell&) {}) {
  return {rule, excuse, Verdict::pass, process, std::move(change)};
}

Example after_isolating(Example example) {
  example.judge = [](MadeCell& it) {
    const isolate::Isolation isolation{.outcome = isolate::Outcome::isolated};
    return it.judge({.isolation = &isolation});
  };
  return example;
}

Example after(Example example, const std::function<void(explain::Explanation&)>& explain) {
  example.judge = [=](MadeCell& it) {
    explain::Explanation explanation{.seconds = 10, .live_blocks = 1};
    explain(explanation);
    return it.judge({.is_explained = true, .explanation = &explanation});
  };
  return example;
}

void make_module(MadeCell& it) {
  it.change_workload([](WorkloadPlan& workload) { workload = {.name = "w", .schedule = Schedule::free}; });
  it.state().program.reset();
}

void crash_twin(MadeCell& it) {
  make_module(it);
  it.change_workload([](WorkloadPlan& workload) { workload.schedule = Schedule::rounds; });
  ProcessRecord& twin = it.run.processes.emplace_back(it.process());
  twin.role = Role::twin;
  twin.state.end = {EndKind::crash, "was killed"};
}

void slow_down(MadeCell& it) {
  make_module(it);
  for (std::int64_t turn = 1; turn <= 60; ++turn)
    it.process().add(YoungComparison{1000 * turn, turn, turn, turn < 30 ? 100.0 : 200.0, 100},
                     it.run.detailed_span());
  it.state().slowdown_test = std::vector<double>(30, 2.0);
}

CellResult judge_live(MadeCell& it) {
  const CellRecord cell = cells_of(it.run).front();
  const TrendJudgement trends = StandingFindings().settle(cell, judge_trends(cell), 1min);
  return judge_cell(cell, &trends);
}

std::vector<Example> about_surviving() {
  Example trial = fails("trials", {});
  trial.judge = [](MadeCell& it) {
    const tune::Tuning tuning{.trials = {{.failure = "was killed"}}};
    return it.judge({.tuning = &tuning});
  };
  return {fails("own_end", {},
                [](MadeCell& it) {
                  it.state().end = {EndKind::crash, "was killed"};
                }),
          fails("twin", {}, crash_twin),
          fails("young_copy", {},
                [](MadeCell& it) {
                  it.state().young_crash = {EndKind::crash, "was killed"};
                }),
          fails("worker_crashes", {},
                [](MadeCell& it) {
                  it.program().worker_crashes = {1, SIGSEGV};
                }),
          fails("worker_exits", {},
                [](MadeCell& it) {
                  it.program().worker_exits = {{"a", 5, 3, W_EXITCODE(1, 0)}};
                }),
          {"worker_exits",
           pass,
           Verdict::pass,
           {},
           [](MadeCell& it) {
             it.program().worker_exits = {{"a", 2, 2}, {"b", 8, 4}};
           }},
          fails("before_restart", {},
                [](MadeCell& it) { it.state().past.findings = {{{.kind = FindingKind::crash}}}; }),
          fails("memory_kills", {}, [](MadeCell& it) { make_watched(it), it.program().memory_kills = 1; }),
          after(fails("second_run", {}),
                [](auto& it) {
                  it.failure = {EndKind::crash, "was killed"};
                }),
          after(doubts("second_run", {}), [](auto& it) { it.is_interrupted = true; }),
          trial};
}

std::vector<Example> about_working() {
  return {
      fails("reloads", {}, [](MadeCell& it) { it.state().reloads.failure = "it is no library"; }),
      fails("calls", {}, [](MadeCell& it) { make_module(it), it.state().latest.failed_calls = 1; }),
      doubts("started", {}, [](MadeCell& it) { it.process().samples = {}, it.state().end.reset(); }),
      doubts("neighbours", {},
             [](MadeCell& it) {
               it.state().end = {EndKind::deserted, "was stopped"};
             }),
      doubts("load_runs", {},
             [](MadeCell& it) { it.program().load_starts = 1, it.program().loads_not_run = {"buy"}; }),
      fails("load_runs", {},
            [](MadeCell& it) { it.program().load_starts = 9, it.program().load_fault = "It fails."; }),
      fails("lock_cycle", {},
            [](MadeCell& it) {
              it.program().lock_cycle = {"server", 2};
            }),
      doubts("load_reaches", {},
             [](MadeCell& it) { it.program().load_starts = 9, it.program().idle_loads = {"buy"}; }),
      doubts("load_reaches", {},
             [](MadeCell& it) { it.program().load_starts = 9, it.program().reach = Reach::never; }),
      doubts("replies", {}, [](MadeCell& it) { serve(it, 100, 0.6); }),
      {"replies", pass, Verdict::pass, {}, [](MadeCell& it) { serve(it, 100, 0.4); }},
      doubts("progress", {}, [](MadeCell& it) { it.program().stalled_ms = 30'000; }),
      doubts("work_served", {},
             [](MadeCell& it) {
               MadeCell before;
               compare_with(serve(it, 40, 0), serve(before, 100, 0));
             }),
      doubts("whole_run", {}, [](MadeCell& it) { it.run.state = RunState::interrupted; }),
      doubts("engine_client", {}, [](MadeCell& it) { it.program().engine_client = "docker"; }),
      {"counts", note, Verdict::pass, {.is_counted = false}},
      fails("budgets", {},
            [](MadeCell& it) {
              it.state().latest.peak_resident_bytes = 27 * mib;
              it.change_workload([](WorkloadPlan& workload) { workload.budget["peak_resident"] = 20 * mib; });
            }),
      fails("baseline", {.live = flat(60)}, [](MadeCell& it) { compare_with(it, MadeCell()); }),
      fails("slowdown", {}, slow_down)};
}

std::vector<Example> about_rising() {
  Example lasting = doubts("lasting", {.live = line(20, 40)});
  lasting.judge = judge_live;
  const Finding raised{.kind = FindingKind::leak, .growth_bytes_per_hour = 6.0 * mib};
  return {
      fails("leak", {.live = line(20, 21)}),
      fails("low_points", {.live = line(20, 24) + teeth(50, 17.3),
                           .lowest_live =
                               [](double time) {
                                 return 20 + 4 * time +
                                        (std::fmod(time * 17.3, 1) < 17.3 / MadeCell::samples ? 0 : 50);
                               }}),
      fails("shared_memory", {.shared = line(0, 20)}),
      fails("runtime_heap", {.runtime = "jvm", .room = flat(200), .kept = line(20, 40)}),
      fails("class_metadata",
            {.runtime = "jvm", .room = flat(200), .kept = flat(20), .classes = line(10, 20)}),
      // After a start that was large, and under batches.
      fails("runtime_heap",
            {.runtime = "jvm",
             .room = flat(200),
             .kept = [](double time) { return time < 0.1 ? 20 + 900 * time : 20 + 20 * time; }}),
      fails("runtime_heap",
            {.runtime = "jvm",
             .room = flat(200),
             .kept = [](double time) { return 20 + 20 * time + 60 * std::fmod(time * 5.9, 1); }}),
      doubts("runtime_heap", {.runtime = "go", .room = line(20, 40), .used = line(20, 40)}),
      fails("copied_pages", {.outside = line(2, 42), .fork_shared = line(100, 60)}),
      fails("copied_pages",
            {.runtime = "python", .fork_shared = line(100, 60), .room = line(20, 60), .kept = flat(20)}),
      fails("stacks", {.stacks = line(0, 20)}),
      fails("private_mappings", {.outside = line(2, 20)}),
      fails("array", {.live = flat(8000), .slack = line(-7990, -7900)}),
      fails("fragmentation", {.slack = line(5, 50)}),
      fails("resident_size", {.live = line(20, 40), .is_counted = false}),
      fails("resource_counts", {.descriptors = line(10, 200)}),
      fails("raised_before", {.live = flat(20) + noise(5)},
            [=](MadeCell& it) { it.state().standing = {raised}; }),
      {"raised_before", pass, Verdict::pass, {}, [=](MadeCell& it) { it.state().standing = {raised}; }},
      doubts("slow_rise", {.outside = line(400, 407)}),
      doubts("noise", {.outside = flat(2) + noise(400) + teeth(300, 2.5)}),
      doubts("noise", {.descriptors = line(300, 400) + noise(900) + teeth(900, 2.5)}),
      doubts("samples", {},
             [](MadeCell& it) { it.change_workload([](WorkloadPlan& each) { each.warm_up.time = 1h; }); }),
      fails("waste", {.slack = flat(400)}),
      {"recycled_workers",
       note,
       Verdict::pass,
       {},
       [](MadeCell& it) {
         it.program().recycling = {"a", 9, 9, 9 * mib, 9000};
       }},
      {"older_process", note, Verdict::pass, {}, [](MadeCell& it) { it.state().past.longest_judged = 1h; }},
      after(fails("explained_sites", {}), [](auto& it) { it.lately_lost_bytes = mib; }),
      after(doubts("explained_sites", {}),
            [](auto& it) {
              it.leaks = {{{"keep (a.c:1)"}, mib, 2 * mib}};
            }),
      after_isolating(fails("isolated_cause", {.runtime = "python", .live = line(400, 407)})),
      lasting};
}

void give_back_late(MadeCell& it) {
  change_plan(it.run, [](Plan& plan) { plan.allocators.front().base = "jemalloc"; });
  it.change_samples([](Sample& sample) {
    sample.time_ns /= 20;
    sample.allocator_active_bytes = 21 * mib;
  });
}

std::vector<Example> about_excuses() {
  const Curve doubles = [](double time) {
    return 64 * std::exp2(std::floor(std::log2(std::max(time, 0.02) / 0.6)));
  };
  Example tables =
      fails("runtime_tables", {.runtime = "node", .live = line(20, 24), .outside = line(50, 150)});
  tables.outcome = excuse;
  return {
      excuses("ceiling", {.live = line(20, 40)},
              [](MadeCell& it) { it.change_workload([](WorkloadPlan& each) { each.ceiling = gib; }); }),
      excuses("known_sites", {.live = line(20, 40)},
              [](MadeCell& it) {
                it.state().known.courses = {{.levels = {{.age = 0}, {.age = 60'000, .known = {20 * mib}}}}};
              }),
      excuses("batch", {.live = line(1, 40)}, [](MadeCell& it) { it.program().bytes_left_at_exit = 1000; }),
      excuses("cache", {.live = [](double time) { return 20 - 30 * std::expm1(-time / 0.3); }}),
      excuses("filled_container",
              {.live = doubles,
               .slack = [=](double time) { return 1 + 53 * std::min(time, 0.61) - doubles(time); }}),
      tables,
      excuses("worker_turns", {.live = flat(2) + teeth(20, 1.5) + noise(60)},
              [](MadeCell& it) {
                it.program().recycling = {"server", 9, 9, 450 * mib, 9000};
              }),
      excuses("clean_files", {.files = line(0, 100)}),
      excuses("fixed_segment", {.shared = line(0, 50), .shared_capacity = flat(128)}),
      excuses("runtime_room", {.runtime = "jvm", .room = line(50, 200), .kept = flat(20)}),
      excuses("runtime_garbage",
              {.runtime = "node",
               .live = [](double time) { return 20 + 30 * time * std::fmod(std::round(time * 300), 5) / 4; },
               .room = flat(50),
               .kept = flat(20)}),
      excuses("decay", {.slack = line(5, 50)}, give_back_late),
      excuses("array", {.live = flat(280), .slack = line(-270, -100)})};
}

std::vector<Example> every_example() {
  std::vector<Example> all;
  for (const auto& some : {about_surviving(), about_working(), about_rising(), about_excuses()})
    all.insert(all.end(), some.begin(), some.end());
  return all;
}

class EachRule : public testing::TestWithParam<Example> {};

TEST(NoiseInACount, ThatKeepsComingBackToOneLevelIsNoDoubt) {
  for (const double sign : {1, -1}) {
    const Curve spikes = [=](double time) {
      return 200 + sign * std::max(0.0, noise(200)(time) + teeth(100, 3.5)(time) - 150);
    };
    EXPECT_EQ(name_of(MadeCell({{.descriptors = spikes}}).judge().verdict), "pass") << sign;
  }
}

TEST_P(EachRule, DecidesWhatItIsFor) {
  const Example& example = GetParam();
  MadeCell cell({example.process});
  example.change(cell);
  const CellResult result = example.judge(cell);
  const std::string decision = fmt::format("{} {}", example.rule, name_of(example.outcome));
  EXPECT_THAT(decisions_of(result), testing::Contains(decision));
  EXPECT_EQ(name_of(result.verdict), name_of(example.verdict))
      << testing::PrintToString(decisions_of(result));
  EXPECT_THAT(decisions_of(MadeCell().judge()), testing::Not(testing::Contains(decision)));
}

INSTANTIATE_TEST_SUITE_P(Rules, EachRule, testing::ValuesIn(every_example()));

TEST(Rules, AllHaveAnExample) {
  const std::vector<Example> examples = every_example();
  for (const Rule& rule : every_rule)
    EXPECT_TRUE(rule.name == "bound" || std::ranges::count(examples, rule.name, &Example::rule) > 0)
        << rule.name;
}

TEST(Excuses, ExplainAnAmountAndTheRestIsStillJudged) {
  for (const Example& example : about_excuses()) {
    if (example.rule == "ceiling") continue;
    MadeProcess leaking = example.process;
    leaking.stacks = line(0, 60);
    MadeCell cell({leaking});
    example.change(cell);
    EXPECT_THAT(decisions_of(cell.judge()), testing::Contains("stacks fail")) << example.rule;
  }
}

}  // namespace
}  // namespace heapsoak::test
