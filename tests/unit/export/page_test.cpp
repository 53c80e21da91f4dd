#include <gmock/gmock.h>

#include "analysis/judge.hpp"
#include "export/findings/problems.hpp"
#include "export/reports.hpp"
#include "support/chart_data.hpp"
#include "support/made_run.hpp"

namespace heapsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

RunResult judged_without_trends(RunRecord& run) {
  test::change_plan(run, [&](Plan& plan) { plan.checks.trend = false; });
  return judge_run(run);
}

TEST(Page, OfADayKeepsItsPeaksInAFortiethOfFiveMegabytesACell) {
  RunRecord run = planned_run(1, 2);
  std::vector<Extremes> extremes;
  extremes.reserve(run.processes.size());
  for (ProcessRecord& process : run.processes) {
    extremes.push_back(
        live_a_day(run, process, [&](const auto& item) { process.add(item, run.detailed_span()); }));
  }
  RunResult result = judged_without_trends(run);
  const std::string page = render_html(result);
  const nlohmann::json cell = chart_data_in(page).at(0);
  const nlohmann::json& course = cell.at("course");
  for (const char* column : {"/call/mean", "/p99", "/slowest", "/resident/high", "/heldLive"}) {
    const nlohmann::json& values = course.at(nlohmann::json::json_pointer(column));
    EXPECT_GE(std::count_if(values.begin(), values.end(), [](const auto& each) { return each.is_number(); }),
              500)
        << column;
  }
  EXPECT_GE(add_up(cell.at("live").at("high")).size(), 500U);
  EXPECT_GE(cell.at("comparisons").at("calls").size(), 500U);
  EXPECT_EQ(std::ranges::max(add_up(course.at("resident").at("high"))), *extremes[1].resident.high);
  EXPECT_EQ(std::ranges::min(add_up(course.at("resident").at("low"))), *extremes[1].resident.low);
  EXPECT_EQ(std::ranges::max(add_up(cell.at("live").at("high"))), *extremes[0].live.high);
  EXPECT_EQ(std::ranges::max(course.at("slowest").get<std::vector<std::int64_t>>()),
            *extremes[1].slowest_ticks.high);

  result.cells.pop_back();
  const std::size_t with_one_cell = render_html(result).size();
  EXPECT_LT(with_one_cell + 39 * (page.size() - with_one_cell), 5'000'000U);
}

TEST(Page, ShowsEachOfTheTwinsSamplesAsFarAsTheCellHasCome) {
  RunRecord run = planned_run(1, 1);
  for (std::int64_t calls = 0; calls <= 50; calls += 10) {
    run.processes.front().add(Sample{.age = calls, .live_bytes = calls == 30 ? 900 : 100},
                              run.detailed_span());
    if (calls % 20 != 0) continue;
    (*std::next(run.processes.begin()))
        .add(Sample{.age = calls, .resident_bytes = 2000, .harness_bytes = 0, .held_bytes = 1000},
             run.detailed_span());
  }
  const nlohmann::json cell = chart_data_in(render_html(judged_without_trends(run))).at(0);
  EXPECT_THAT(add_up(cell.at("live").at("high")), ElementsAre(100, 100, 100, 900, 100));
  EXPECT_THAT(add_up(cell.at("course").at("heldLive")), ElementsAre(100, 100, 100));
}

TEST(Page, LeavesLiveBytesUnknownAfterTheTwinHasDied) {
  RunRecord run = planned_run(1, 1);
  for (const std::int64_t calls : {0, 100, 200}) {
    if (calls < 200) run.processes.front().add(Sample{.age = calls, .live_bytes = 70}, run.detailed_span());
    (*std::next(run.processes.begin()))
        .add(Sample{.age = calls, .resident_bytes = 2000, .harness_bytes = 0, .held_bytes = 1000},
             run.detailed_span());
  }
  const nlohmann::json cell = chart_data_in(render_html(judged_without_trends(run))).at(0);
  EXPECT_EQ(cell.at("live").at("high").dump(), "[70,0]");
  EXPECT_EQ(cell.at("course").at("heldLive").dump(), "[70,0,null]");
}

TEST(Page, GathersAFindingOverAllocatorsAndPutsWhatFailsFirst) {
  RunRecord run = planned_run(2, 3);
  RunResult result = judged_without_trends(run);
  result.cells[0].findings = {{.kind = FindingKind::retention, .allowed = true}};
  for (const std::size_t index : {3, 4, 5}) result.cells[index].findings = {{.kind = FindingKind::leak}};
  result.cells[3].findings.push_back({.kind = FindingKind::fragmentation, .growth_bytes_per_call = 1});
  result.cells[5].findings.push_back({.kind = FindingKind::fragmentation, .growth_bytes_per_call = 9});
  result.cells[4].findings.push_back({.kind = FindingKind::budget, .measure = "p99"});
  result.cells[4].findings.push_back({.kind = FindingKind::budget, .measure = "bytes_per_call"});
  EXPECT_EQ(problems_of(result).at(1).cell().record.allocator.name, "a0") << "while it runs, the first stays";
  run.state = RunState::completed;
  std::vector<std::string> told;
  for (const Problem& problem : problems_of(result)) {
    told.push_back(fmt::format("{} {}; {} of {}", problem.predicate(), problem.scope(), problem.evidence(),
                               problem.cell().record.allocator.name));
  }
  EXPECT_THAT(told, ElementsAre("leaks memory under every allocator; live of a0",
                                "fragments the heap under a0 and a2; held of a2",
                                "is over its budget for p99 under a1; time of a1",
                                "is over its budget for bytes_per_call under a1;  of a1",
                                "still holds the memory of its peak under a0; account of a0"));
}

TEST(Page, KeepsAProcessesOutputAsText) {
  RunRecord run = planned_run(1, 1);
  (*std::next(run.processes.begin())).state.end = {EndKind::crash, "said <u>no</u>",
                                                   "</pre><u>{{verdict}}\n\xff```"};
  const RunResult result = judged_without_trends(run);
  EXPECT_THAT(render_html(result), HasSubstr("<pre>&lt;/pre&gt;&lt;u&gt;{{verdict}}\n\uFFFD```</pre>"));
  EXPECT_THAT(render_html(result), Not(HasSubstr("<u>")));
  EXPECT_THAT(doc::as_markdown(document_of(result)), HasSubstr("said \\<u\\>no\\</u\\>"));
  EXPECT_THAT(doc::as_markdown(document_of(result)),
              HasSubstr("\n\n    </pre><u>{{verdict}}\n    \uFFFD```\n"));
}

TEST(Page, OfALiveRunIsHeadedByHowItsCellsStand) {
  RunRecord run = planned_run(1, 2);
  RunResult result = judged_without_trends(run);
  result.cells[0].verdict = Verdict::pass;
  EXPECT_EQ(document_of(result, true).heading, "inconclusive");
  result.cells[1].verdict = Verdict::pass;
  EXPECT_EQ(document_of(result, true).heading, "passing so far");
  EXPECT_EQ(document_of(result).heading, "inconclusive");
}

TEST(Page, ShowsARegressionBesideTheChartOfItsMeasure) {
  RunRecord run = planned_run(1, 1);
  RunResult result = judged_without_trends(run);
  run.gate.emplace().nights.emplace_back();
  result.cells[0].baseline = {.time_ratio = 1.5};
  for (const auto& [measure, chart] :
       std::map<std::string, std::string>{{"allocations_per_call", "nightlyCount"},
                                          {"peak_resident", "memory"},
                                          {"mean", "nightlyRatio"},
                                          {"live_blocks_per_call", ""}}) {
    result.cells[0].findings = {{.kind = FindingKind::regression, .measure = measure}};
    EXPECT_EQ(problems_of(result).at(0).evidence(), chart) << measure;
  }
}

TEST(Page, MayFetchItselfOnlyWhenLive) {
  RunRecord run = planned_run(1, 1);
  const RunResult result = judged_without_trends(run);
  EXPECT_THAT(render_live_html(result), HasSubstr("connect-src 'self'"));
  EXPECT_THAT(render_html(result), Not(HasSubstr("connect-src")));
  EXPECT_THAT(render_html(result), HasSubstr("No call was completed."));
}

}  // namespace
}  // namespace heapsoak::test
