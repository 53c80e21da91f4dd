#include "export/soak/page_sections.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "export/decisions.hpp"
#include "export/findings/problems.hpp"
#include "export/findings/sections.hpp"
#include "export/findings/sentences.hpp"
#include "export/first_look.hpp"
#include "export/kinds/wasm_tables.hpp"

namespace heapsoak {
namespace {

using wording::bytes;
using wording::Facts;
using wording::seconds;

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
          {"runtime's heap", bytes(cell.measures.last_known.runtime_heap_bytes)},
          {"its limit", bytes(cell.measures.last_known.runtime_heap_limit_bytes)},
          {"full collections", wording::count(cell.measures.last_known.runtime_collections)},
          {"malloc p50", seconds(latency.p50)},
          {"malloc p99", seconds(latency.p99)},
          {"slowest malloc", seconds(latency.max)}};
}

Facts facts_of(const CellResult& cell) {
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
  std::erase_if(facts, [](const auto& each) { return each.second == "-"; });
  return facts;
}

std::string state_in_words(const CellResult& cell) {
  const std::string labels = wording::labels(cell);
  return fmt::format("{}{}{}", name_of(cell.verdict), labels.empty() ? "" : ": ", labels);
}

doc::Section charts_of(const CellResult& cell, const std::string& place, const std::string& key) {
  const WorkloadPlan& workload = cell.record.workload;
  doc::Section charts{.style = "charts"};
  const auto add = [&](bool applies, const std::vector<std::string>& names, const std::string& group) {
    for (const std::string& name : names) {
      if (applies) charts.blocks.emplace_back(doc::Chart{name, place, group + key});
    }
  };
  const bool is_timed = !workload.traits.is_read_from_outside;
  const bool has_nights = cell.record.run.gate && !cell.record.run.gate->nights.empty();
  add(is_timed, {"time"}, "cell ");
  add(true, {"memory"}, "cell ");
  add(workload.has_calls(), {"slowdown"}, "cell ");
  add(!workload.has_linear_memory(), {"account", "parts", "resources"}, "cell ");
  add(cell.measures.last_known.runtime_heap_bytes || cell.measures.last_known.runtime_used_bytes, {"runtime"},
      "cell ");
  add(!cell.largest_forecast().empty(), {"forecast"}, "forecast ");
  add(is_timed, {"latency"}, "latency ");
  add(is_timed, {"sizes"}, "sizes ");
  add(has_nights, {"nightlyMemory"}, "nights ");
  add(has_nights && workload.has_calls(), {"nightlyCount", "nightlyBytes", "nightlyTime", "nightlyRatio"},
      "nights ");
  return charts;
}

doc::Section section_of(const CellResult& cell, const std::string& place, bool is_open) {
  const std::string key = doc::key_of({cell.record.workload.name, cell.record.allocator.name});
  doc::Blocks blocks;
  for (const Finding& finding : cell.findings)
    blocks.emplace_back(
        doc::Sentence{fmt::format("{}: {}", wording::label(finding), wording::message_of(finding))});
  for (const std::string& doubt : cell.inconclusive_because()) blocks.emplace_back(doc::Sentence{doubt});
  blocks.emplace_back(doc::Facts{facts_of(cell)});
  if (cell.record.workload.traits.is_only_watched && !cell.record.process.samples.all().empty())
    blocks.emplace_back(doc::Section{
        .title = "Where the memory is", .key = "where", .blocks = {where_memory_is(cell.record)}});
  blocks.emplace_back(doc::Section{.form = doc::Form::folded,
                                   .title = "The decisions behind this verdict",
                                   .style = "why",
                                   .key = "why",
                                   .blocks = {decisions_table(cell)}});
  blocks.emplace_back(charts_of(cell, place, key));
  return {.form = is_open ? doc::Form::open : doc::Form::folded,
          .title = wording::cell_name(cell),
          .label = state_in_words(cell),
          .style = fmt::format("cell {}", name_of(cell.verdict)),
          .id = "cell-" + place,
          .key = key,
          .blocks = blocks};
}

doc::Tile tile_of(const CellResult& cell, const std::string& place) {
  const WorkloadPlan& workload = cell.record.workload;
  const std::optional<double> median =
      (workload.has_calls() ? cell.measures.latency : cell.measures.malloc_latency).p50;
  std::string figures = fmt::format("{}{} {}", has_gone(cell.record) ? "is not running; last " : "",
                                    bytes(cell.record.process.state.latest.resident_bytes),
                                    workload.has_linear_memory() ? "linear" : "resident");
  if (median) figures += fmt::format(" · {} a {}", seconds(median), workload.has_calls() ? "call" : "malloc");
  return {cell.record.allocator.name, std::string(name_of(cell.verdict)), state_in_words(cell),
          cell.state == CellState::waiting ? "has yet to start" : figures, "cell-" + place};
}

doc::Section overlays_of(const std::string& workload, const std::string& number, const std::string& cells) {
  const std::string key = doc::key_of({workload});
  const doc::Blocks charts{doc::Chart{"overlaidTime", cells, "overlay " + key},
                           doc::Chart{"overlaidMemory", cells, "overlay " + key},
                           doc::Chart{"overlaidLatency", cells, "percentiles " + key}};
  return {.form = doc::Form::open,
          .title = workload + ", allocators overlaid",
          .style = "overlay",
          .id = "overlay-" + number,
          .key = "overlay",
          .blocks = {doc::Section{.style = "charts", .blocks = charts}}};
}

}  // namespace

void add_cells(const RunResult& result, doc::Blocks& blocks) {
  const std::vector<Problem> problems = problems_of(result);
  doc::Section grid{.title = "Cells", .id = "grid"};
  doc::Blocks workloads;
  for (const WorkloadPlan& workload : result.record.plan->workloads) {
    const std::string number = std::to_string(workloads.size());
    const std::string key = doc::key_of({workload.name});
    doc::Section own{.title = workload.name, .style = "workload", .id = "workload-" + number, .key = key};
    doc::Section tiles{.style = "tiles"};
    std::vector<std::string> places;
    for (const CellResult& cell : result.cells) {
      if (cell.record.workload.name != workload.name) continue;
      const std::string& place = places.emplace_back(std::to_string(&cell - result.cells.data()));
      // The cells that the findings show are open at first, or else the first cell.
      const bool is_shown =
          std::ranges::any_of(problems, [&](const Problem& each) { return &each.cell() == &cell; });
      own.blocks.emplace_back(section_of(cell, place, problems.empty() ? place == "0" : is_shown));
      tiles.blocks.emplace_back(tile_of(cell, place));
    }
    if (places.empty()) continue;
    if (places.size() > 1) own.blocks.emplace_back(overlays_of(workload.name, number, join(places, ",")));
    grid.blocks.emplace_back(doc::Section{
        .style = "row", .key = key, .blocks = {doc::Sentence{workload.name, false, own.id}, tiles}});
    workloads.emplace_back(std::move(own), doc::page);
  }
  blocks.emplace_back(std::move(grid), doc::page);
  blocks.emplace_back(doc::ChartHint{});
  std::ranges::move(workloads, std::back_inserter(blocks));
}

}  // namespace heapsoak
