#include <fmt/core.h>

#include "export/findings/sections.hpp"
#include "export/gate/baseline_table.hpp"
#include "export/kinds/wasm_tables.hpp"
#include "export/reports.hpp"
#include "export/soak/page_sections.hpp"

namespace heapsoak {
namespace {

using wording::bytes;
using wording::Facts;
using wording::seconds;

// A row for each cell that has such figures. The first `words` of them are no numbers.
doc::Sheet sheet_of_cells(const RunResult& result, std::size_t words,
                          Facts (*figures_of)(const CellResult&)) {
  doc::Sheet sheet{{{"workload", "allocator"}}, "ll"};
  for (const CellResult& cell : result.cells) {
    const Facts figures = figures_of(cell);
    if (!figures.empty()) sheet.rows.push_back({cell.record.workload.name, cell.record.allocator.name});
    for (const auto& [heading, value] : figures) {
      sheet.rows.back().push_back(value);
      if (sheet.rows.size() > 2) continue;
      sheet.rows.front().emplace_back(heading);
      sheet.alignment += sheet.alignment.size() < 2 + words ? 'l' : 'r';
    }
  }
  return sheet;
}

Facts overview_figures(const CellResult& cell) {
  const Measures& measures = cell.measures;
  const std::vector<WorkloadPlan>& workloads = cell.record.run.plan->workloads;
  const auto wasm = std::ranges::count_if(workloads, &WorkloadPlan::has_linear_memory);
  const bool has_calls = cell.record.workload.has_calls();
  return {{"verdict", std::string(name_of(cell.verdict))},
          {"calls", wording::count(calls_of(cell.record))},
          {"allocs/call", wording::number(measures.allocations_per_call)},
          {"p50", seconds(measures.latency.p50)},
          {"p99", seconds(measures.latency.p99)},
          {"allocations", has_calls ? "-" : wording::count(measures.totals.allocations)},
          {"malloc p99", seconds(measures.malloc_latency.p99)},
          {"live", has_calls ? "-" : bytes(cell.counts().live_bytes)},
          {wasm == 0                       ? "resident"
           : wasm == std::ssize(workloads) ? "linear memory"
                                           : "resident or linear",
           bytes(cell.record.process.state.latest.resident_bytes)},
          {"peak", bytes(measures.totals.peak_resident_bytes)},
          {"findings", wording::labels(cell)}};
}

Facts memory_figures(const CellResult& cell) {
  if (cell.record.workload.has_linear_memory()) return {};
  const ResidentAccountParts& parts = cell.measures.account;
  const Sample& latest = cell.record.process.state.latest;
  return {
      {"trend", cell.trends ? std::string(trend_name(cell.trends->memory)) : "-"},
      {"held, live", bytes(parts.live)},
      {"held, not live", bytes(parts.held_not_live)},
      {"outside the allocator", bytes(parts.outside)},
      {"heapsoak's share", parts.harness.value_or(0) > 0 ? bytes(parts.harness) : "-"},
      {"a purge gave back", bytes(cell.measures.purge_returned_bytes)},
      {"page faults", latest.minor_faults ? format_count(*latest.minor_faults + *latest.major_faults) : "-"}};
}

Facts time_figures(const CellResult& cell) {
  if (!cell.record.workload.has_calls()) return {};
  const Measures& measures = cell.measures;
  return {{"trend", cell.trends ? std::string(trend_name(cell.trends->time)) : "-"},
          {"mean", seconds(measures.latency.mean)},
          {"p999", seconds(measures.latency.p999)},
          {"max", seconds(measures.latency.max)},
          {"warm-up calls", format_count(measures.warm_up_calls)},
          {"warm-up mean", seconds(measures.warm_up_latency.mean)},
          {"share of time running", wording::share(measures.running_share)}};
}

Facts command_figures(const CellResult& cell) {
  const std::optional<ProgramState>& program = cell.record.process.state.program;
  if (!program) return {};
  const LatencySummary& latency = cell.measures.malloc_latency;
  return {{"malloc p50", seconds(latency.p50)},
          {"malloc p99", seconds(latency.p99)},
          {"malloc max", seconds(latency.max)},
          {"processes seen", format_count(program->processes_seen)},
          {"load starts", wording::count(program->load_starts)},
          {"load failures", wording::count(program->load_failures)}};
}

std::string checked(const Checks& checks) {
  if (checks.regression)
    return fmt::format("{}{}regressions", checks.trend ? "trends, " : "", checks.budget ? "budgets, " : "");
  if (checks.trend && checks.budget) return "trends and budgets";
  if (!checks.trend && !checks.budget) return "failures alone";
  return checks.trend ? "trends, and no budgets" : "budgets, and no trends";
}

// A run is inconclusive until it has ended, whatever its cells are.
bool passes_so_far(const RunResult& result) {
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(result.cells, verdict, &CellResult::verdict);
  };
  return result.verdict == Verdict::inconclusive && result.doubts.empty() && count(Verdict::pass) > 0 &&
         count(Verdict::inconclusive) == 0;
}

}  // namespace

doc::Document document_of(const RunResult& result, bool is_live) {
  doc::Document document = doc::begin_document(result);
  document.is_live = is_live;
  document.summary = wording::tally(result, is_live) + '.';
  document.remark = fmt::format("Checked: {}.", checked(result.record.plan->checks));
  if (is_live && passes_so_far(result)) {
    document.heading = "passing so far";
    document.tone = name_of(Verdict::pass);
  }
  doc::Blocks& blocks = document.blocks;
  const auto add_sheet = [&](const char* title, const doc::Sheet& sheet, doc::Media media,
                             const char* id = "") {
    if (sheet.rows.size() > 1)
      blocks.emplace_back(doc::Section{.title = title, .id = id, .blocks = {sheet}}, media);
  };
  doc::Sheet overview = sheet_of_cells(result, 1, overview_figures);
  overview.alignment.back() = 'l';
  overview.may_lose_last_column =
      std::ranges::any_of(result.cells, [](const CellResult& cell) { return !cell.findings.empty(); });
  blocks.emplace_back(overview, doc::off_page);
  add_wasm_tables(result, blocks);
  doc::add_findings(result, document);
  add_sheet("Against the baseline", baseline_table(result), doc::everywhere, "baseline");
  add_cells(result, blocks);
  add_sheet("Resident memory at the last sample", sheet_of_cells(result, 1, memory_figures), doc::markdown);
  add_sheet("Time per call, after warm-up", sheet_of_cells(result, 1, time_figures), doc::markdown);
  add_sheet("Commands", sheet_of_cells(result, 0, command_figures), doc::markdown);
  doc::add_notes(result, document);
  return document;
}

}  // namespace heapsoak
