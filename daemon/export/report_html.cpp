#include <fmt/core.h>

#include "base/frames.hpp"
#include "base/text.hpp"
#include "export/chart_data.hpp"
#include "export/decisions.hpp"
#include "export/flame_graph.hpp"
#include "export/gate/baseline_table.hpp"
#include "export/kinds/wasm_tables.hpp"
#include "export/page_files.hpp"
#include "export/page_parts.hpp"
#include "export/problems.hpp"
#include "export/reports.hpp"
#include "export/template_values.hpp"
#include "export/wording.hpp"

// Fills page/report.mustache, which escapes every value.
namespace heapsoak {
namespace {

using template_values::List;
using template_values::Object;
using template_values::text;
using template_values::texts;
using template_values::Value;
using wording::bytes;
using wording::Facts;
using wording::seconds;

std::string index_of(const RunResult& result, const CellResult& cell) {
  return fmt::format("{}", &cell - result.cells.data());
}

// What a live page knows a part of itself by, whichever place that has.
Value key_of(std::initializer_list<std::string_view> names) {
  std::string key;
  for (const std::string_view name : names) key += fmt::format("{}:{} ", name.size(), name);
  return text(key);
}

Value baseline_view(const RunResult& result) {
  const wording::Table table = baseline_table(result);
  if (table.empty()) return false;
  Object view = page_parts::sheet_view(table, baseline_table_alignment, "", "");
  view.emplace("heading", text(baseline_table_title));
  return view;
}

Value sites_view(const Finding& finding) {
  if (!finding.sites || finding.sites->empty()) return false;
  List sites;
  for (const Site& site : *finding.sites) {
    sites.emplace_back(
        Object{{"rank", fmt::format("{}", sites.size() + 1)},
               {"first", sites.empty()},
               {"frame", text(site.frames.at(0))},
               {"own_frame",
                text(first_own_frame(site.frames) != site.frames[0] ? first_own_frame(site.frames) : "")},
               {"stack_key", fmt::to_string(std::hash<std::string>()(join(site.frames, "\n")))},
               {"site_growth", wording::site_growth(site)},
               {"callers", texts({site.frames.begin() + 1, site.frames.end()})}});
  }
  List boxes;
  std::size_t rows = 0;
  for (const FlameBox& box : flame_graph(*finding.sites)) {
    rows = std::max(rows, box.depth + 1);
    // A narrow box keeps its line before its function, but not a mere offset.
    const std::size_t place =
        box.frame.find("+0x") == std::string::npos ? start_of_place(box.frame) : box.frame.size();
    boxes.emplace_back(Object{
        {"frame", text(box.frame)},
        {"function", text(box.frame.substr(0, place))},
        {"source", text(box.frame.substr(place))},
        {"allocates", box.allocates},
        {"box_growth",
         fmt::format("{}, {:.0f}% of the growth",
                     wording::site_amount(finding.sites->front().kind, box.growth_bytes), 100 * box.width)},
        {"place",
         fmt::format("--depth:{};left:{:.3f}%;width:{:.3f}%", box.depth, 100 * box.start, 100 * box.width)}});
  }
  return Object{{"made", text(wording::what_sites_make(*finding.sites))},
                {"ranked", sites},
                {"boxes", boxes},
                {"rows", fmt::format("{}", rows)}};
}

Object problem_view(const RunResult& result, const Problem& problem) {
  const Finding& finding = problem.finding();
  List others;
  bool stacks_differ = false;
  for (const Problem::Case& each : std::span(problem.cases).subspan(1)) {
    const bool differs = each.finding->scene.stack != finding.scene.stack;
    stacks_differ = stacks_differ || differs;
    others.emplace_back(Object{{"other_stack", text(differs ? join(each.finding->scene.stack, "\n") : "")},
                               {"cell", index_of(result, *each.cell)},
                               {"allocator", text(each.cell->record.allocator.name)},
                               {"message", text(each.finding->message)},
                               {"last_output", text(each.finding->last_output)}});
  }
  const std::optional<double> hourly = finding.growth_bytes_per_hour;
  return {{"cell", index_of(result, problem.cell())},
          {"workload", text(problem.cell().record.workload.name)},
          {"allocator", text(problem.cell().record.allocator.name)},
          {"predicate", text(problem.predicate())},
          {"scope", text(problem.scope())},
          {"label", wording::label(finding)},
          {"tone", finding.allowed ? "allowed" : "fail"},
          {"is_allowed", finding.allowed},
          {"growth", text(hourly > 0 ? format_bytes(*hourly) + " an hour" : "")},
          {"message", text(finding.message)},
          {"follow_up", texts(wording::follow_up(finding, problem.cell()))},
          {"last_output", text(finding.last_output)},
          {"stack", text(join(finding.scene.stack, "\n"))},
          {"counts", text(finding.count_sites ? join(wording::site_lines(finding), "\n") : "")},
          {"evidence", text(problem.evidence())},
          {"sites", sites_view(finding)},
          {"key", key_of({problem.cell().record.workload.name, wording::label(finding), finding.measure,
                          std::string(name_of(finding.resource)), std::string(name_of(finding.part)),
                          finding.process})},
          {"stacks_differ", stacks_differ},
          {"has_others", !others.empty()},
          {"others", others}};
}

Facts facts_of_program(const CellResult& cell) {
  const ProcessState& state = cell.record.process.state;
  const ProgramState program = state.program.value_or(ProgramState{});
  const LatencySummary& latency = cell.measures.malloc_latency;
  return {{"ran for", seconds(to_seconds(Duration(state.latest.running_ns)))},
          {"processes seen", format_count(program.processes_seen)},
          {"load starts", wording::count(program.load_starts)},
          {"load failures", wording::count(program.load_failures)},
          {"allocations", wording::count(cell.measures.totals.allocations)},
          {"frees", wording::count(cell.measures.totals.frees)},
          {"requested", bytes(cell.measures.totals.allocated_bytes)},
          {"malloc p50", seconds(latency.p50)},
          {"malloc p99", seconds(latency.p99)},
          {"slowest malloc", seconds(latency.max)}};
}

List facts_of(const CellResult& cell) {
  const Measures& measures = cell.measures;
  const Sample& latest = cell.record.process.state.latest;
  const Totals& totals = measures.totals;
  const auto trend = [&](Trend TrendJudgement::*member) {
    return std::string(cell.trends ? trend_name((*cell.trends).*member) : "not checked");
  };
  const Facts of_calls{
      {"calls", format_count(totals.calls)},
      {"warm-up calls", format_count(measures.warm_up_calls)},
      {"mean", seconds(measures.latency.mean)},
      {"p50", seconds(measures.latency.p50)},
      {"p99", seconds(measures.latency.p99)},
      {"p99.9", seconds(measures.latency.p999)},
      {"slowest", seconds(measures.latency.max)},
      {"time trend", trend(&TrendJudgement::time)},
      {"allocations a call", wording::number(measures.allocations_per_call)},
      {"requested a call", measures.bytes_per_call ? format_bytes(*measures.bytes_per_call) : "-"},
      {"a purge gave back", bytes(measures.purge_returned_bytes)},
      {"time running", wording::share(measures.running_share)}};
  Facts facts = cell.record.workload.has_calls() ? of_calls : facts_of_program(cell);
  facts.emplace_back("live", bytes(cell.counts().live_bytes));
  const Facts sizes{{"resident", bytes(latest.resident_bytes)},
                    {"peak resident", bytes(totals.peak_resident_bytes)}};
  std::ranges::copy(cell.record.workload.has_linear_memory() ? wasm_facts(cell) : sizes,
                    std::back_inserter(facts));
  if (measures.account.held_not_live) facts.emplace_back("waste", bytes(measures.account.held_not_live));
  for (const FigureColumn& resource : resources) {
    if (const Figure count = measures.last_known.*resource.member)
      facts.emplace_back(resource.name, wording::count(count));
  }
  if (const std::optional<double> bound = cell.growth_bound_bytes_per_hour())
    facts.emplace_back("growth ruled out", "over " + format_bytes(*bound) + " an hour");
  facts.emplace_back("memory trend", trend(&TrendJudgement::memory));
  if (cell.baseline && cell.baseline->time_ratio)
    facts.emplace_back("time over the baseline's", fmt::format("{:.2f}", *cell.baseline->time_ratio));
  if (totals.reloads.done > 0) facts.emplace_back("reloads", format_count(totals.reloads.done));
  if (const std::int64_t restarts = cell.record.process.state.past.restarts; restarts > 0)
    facts.emplace_back("restarts", format_count(restarts));
  List list;
  for (const auto& [name, value] : facts) list.emplace_back(Object{{"fact", name}, {"value", value}});
  return list;
}

Object cell_view(const RunResult& result, const CellResult& cell, bool open) {
  List findings;
  for (const Finding& finding : cell.findings) {
    findings.emplace_back(Object{{"label", wording::label(finding)},
                                 {"tone", finding.allowed ? "allowed" : "fail"},
                                 {"message", text(finding.message)}});
  }
  return {
      {"cell", index_of(result, cell)},
      {"allocator", text(cell.record.allocator.name)},
      {"verdict", text(name_of(cell.verdict))},
      {"waiting", cell.state == CellState::waiting},
      {"has_gone", has_gone(cell.record)},
      {"labels", text(wording::labels(cell))},
      {"resident", bytes(cell.record.process.state.latest.resident_bytes)},
      {"p50",
       seconds(
           (cell.record.workload.has_calls() ? cell.measures.latency : cell.measures.malloc_latency).p50)},
      {"has_calls", cell.record.workload.has_calls()},
      {"has_forecast", !cell.largest_forecast().empty()},
      {"is_wasm", cell.record.workload.has_linear_memory()},
      {"has_nights", cell.record.run.gate && !cell.record.run.gate->nights.empty()},
      {"key", key_of({cell.record.workload.name, cell.record.allocator.name})},
      {"open", open},
      {"findings", findings},
      {"doubts", texts(cell.inconclusive_because())},
      {"decisions", text(format_table(decisions_table(cell), "llllrr"))},
      {"facts", facts_of(cell)}};
}

// The cells that the findings show are open at first, or else the first cell.
List workload_views(const RunResult& result, const std::vector<Problem>& problems) {
  List workloads;
  for (const WorkloadPlan& workload : result.record.plan->workloads) {
    List cells;
    std::vector<std::string> indexes;
    for (const CellResult& cell : result.cells) {
      if (cell.record.workload.name != workload.name) continue;
      const bool shown =
          std::ranges::any_of(problems, [&](const Problem& each) { return &each.cell() == &cell; });
      cells.emplace_back(cell_view(result, cell, problems.empty() ? &cell == &result.cells.front() : shown));
      indexes.push_back(index_of(result, cell));
    }
    if (cells.empty()) continue;
    workloads.emplace_back(Object{{"number", fmt::format("{}", workloads.size())},
                                  {"workload", text(workload.name)},
                                  {"key", key_of({workload.name})},
                                  {"overlaid", text(cells.size() > 1 ? join(indexes, ",") : "")},
                                  {"cells", cells}});
  }
  return workloads;
}

std::string checked(const Checks& checks) {
  if (checks.regression)
    return fmt::format("{}{}regressions", checks.trend ? "trends, " : "", checks.budget ? "budgets, " : "");
  if (checks.trend && checks.budget) return "trends and budgets";
  if (!checks.trend && !checks.budget) return "failures alone";
  return checks.trend ? "trends, and no budgets" : "budgets, and no trends";
}

std::string render_page(const RunResult& result, bool live) {
  const RunRecord& run = result.record;
  const std::vector<Problem> problems = problems_of(result);
  List problem_views;
  for (const Problem& problem : problems) {
    Object view = problem_view(result, problem);
    view.emplace("number", fmt::format("{}", problem_views.size()));
    problem_views.emplace_back(view);
  }
  const List doubts = texts(wording::doubts(result));
  const List notes = texts(wording::notes(result));
  const Value view(
      Object{{"verdict", text(name_of(result.verdict))},
             {"tally", text(wording::tally(result, live))},
             {"live", live},
             {"ends", !run.plan->serving},
             {"baseline", baseline_view(result)},
             {"sheet", kainjow::mustache::partial([] { return std::string(page_files::sheet_template); })},
             {"elapsed", fmt::format("{:.0f}", to_seconds(run.elapsed))},
             {"config", text(run.plan->config_file.filename().string())},
             {"started_at", text(run.started_at)},
             {"any_calls", std::ranges::any_of(run.plan->workloads, &WorkloadPlan::has_calls)},
             {"any_native", !std::ranges::all_of(run.plan->workloads, &WorkloadPlan::has_linear_memory)},
             {"any_wasm", std::ranges::any_of(run.plan->workloads, &WorkloadPlan::has_linear_memory)},
             {"checked", checked(run.plan->checks)},
             {"has_problems", !problems.empty()},
             {"problems", problem_views},
             {"has_doubts", !doubts.empty()},
             {"run_doubts", doubts},
             {"workloads", workload_views(result, problems)},
             {"has_notes", !notes.empty()},
             {"notes", notes},
             {"setting", texts(wording::setting(run))},
             {"style", std::string(page_files::style)},
             {"chart_library", std::string(page_files::chart_library)},
             {"script", std::string(page_files::script)}});
  std::string page = kainjow::mustache::mustache(std::string(page_files::html_template)).render(view);
  // The data is megabytes, of which the template engine would make several copies.
  constexpr std::string_view opening = R"(id="chart-data">)";
  page.insert(page.find(opening) + opening.size(), chart_data(result));
  return page;
}

}  // namespace

std::string render_html(const RunResult& result) { return render_page(result, false); }
std::string render_live_html(const RunResult& result) { return render_page(result, true); }

}  // namespace heapsoak
