#include "analysis/measures.hpp"
#include "base/text.hpp"
#include "config/masking.hpp"
#include "export/decisions.hpp"
#include "export/findings/next_steps.hpp"
#include "export/findings/sentences.hpp"
#include "export/gate/baseline_table.hpp"
#include "export/json_values.hpp"
#include "export/kinds/descriptions.hpp"
#include "export/kinds/wasm_tables.hpp"
#include "export/reports.hpp"
#include "export/wording.hpp"

namespace heapsoak {
namespace {

using json_values::Json;
using json_values::known;

constexpr int report_format = 1;
constexpr std::size_t most_history_points = 100;

Json latency_json(const LatencySummary& latency) {
  return {{"mean", known(latency.mean)},
          {"p50", known(latency.p50)},
          {"p99", known(latency.p99)},
          {"p999", known(latency.p999)},
          {"max", known(latency.max)}};
}

Json sites_json(const std::optional<std::vector<Site>>& sites) {
  if (!sites) return nullptr;
  Json list = Json::array();
  for (const Site& site : *sites) {
    Json json{{"bytes", site.growth_bytes},
              {"error_bytes", known(site.growth_error)},
              {"live_bytes", site.live_bytes},
              {"frames", site.frames}};
    if (site.kind == SiteKind::descriptors)
      json.update({{"bytes", nullptr},
                   {"live_bytes", nullptr},
                   {"descriptors", site.growth_bytes},
                   {"open_descriptors", site.live_bytes}});
    if (site.kind == SiteKind::goroutines)
      json.update({{"bytes", nullptr},
                   {"live_bytes", nullptr},
                   {"goroutines", site.growth_bytes},
                   {"live_goroutines", site.live_bytes}});
    list.push_back(std::move(json));
  }
  return list;
}

Json count_sites_json(const std::vector<CountSite>& sites) {
  Json list = Json::array();
  for (const CountSite& site : sites) {
    list.push_back({{"allocations_per_call", site.allocations_per_call},
                    {"change_per_call", known(site.change_per_call)},
                    {"bytes", site.bytes_per_call},
                    {"bytes_change", known(site.bytes_change_per_call)},
                    {"frames", site.frames}});
  }
  return list;
}

// A command has no calls, and so no figure that is a number of them.
Json call_figure(const CellRecord& cell, std::int64_t calls) {
  return cell.workload.has_calls() ? Json(calls) : Json();
}

Json program_json(const std::optional<ProgramState>& program) {
  if (!program) return nullptr;
  Json piles = Json::array();
  for (const Pile& pile : program->piles)
    piles.push_back({{"class", known(pile.type)},
                     {"blocks", pile.blocks},
                     {"bytes", pile.bytes},
                     {"smallest_bytes", pile.smallest_bytes},
                     {"largest_bytes", pile.largest_bytes}});
  return {{"processes", program->processes},
          {"processes_seen", program->processes_seen},
          {"runtime", known(program->runtime)},
          {"uncounted_because", known(program->uncounted_because)},
          {"load_starts", known(program->load_starts)},
          {"load_failures", known(program->load_failures)},
          {"worker_crashes", program->worker_crashes.count},
          {"frees_unknown_because", known(program->frees_unknown_because)},
          {"memory_limit_bytes", known(program->memory_limit_bytes)},
          {"cgroup_bytes", known(program->cgroup_bytes)},
          {"piles", program->piles_span_ms > 0 ? piles : Json()},
          {"piles_seconds",
           program->piles_span_ms > 0 ? Json(static_cast<double>(program->piles_span_ms) / 1000) : Json()}};
}

Json forecast_json(std::span<const SizeForecast> forecast) {
  if (forecast.empty()) return {};
  const SizeForecast& size = forecast.back();
  return {{"seconds", size.seconds},
          {"calls", known(size.calls)},
          {"likely", size.likely},
          {"low", size.low},
          {"high", size.high}};
}

Json finding_json(const Finding& finding, const CellResult& cell) {
  return {
      {"kind", name_of(finding.kind)},
      {"process", known(finding.process)},
      {"allowed", finding.allowed},
      {"message", wording::message_of(finding)},
      {"advice", known(join(wording::with_steps({finding.advice}, finding.next_steps, cell, finding), "\n"))},
      {"growth_bytes_per_call", known(finding.growth_bytes_per_call)},
      {"growth_bytes_per_hour", known(finding.growth_bytes_per_hour)},
      {"seconds_to_limit", known(finding.seconds_to_limit)},
      {"forecast", forecast_json(finding.forecast)},
      {"part", known(std::string(name_of(finding.part)))},
      {"resource", known(std::string(name_of(finding.resource)))},
      {"growth_per_hour", known(finding.growth_per_hour)},
      {"slowdown_factor", known(finding.slowdown_factor)},
      {"unaffected_allocators", finding.unaffected_allocators},
      {"measure", known(finding.measure)},
      {"value", known(finding.value)},
      {"limit", known(finding.limit)},
      {"baseline_value", known(finding.baseline_value)},
      {"baseline_run", known(finding.baseline_run)},
      {"last_output", known(finding.last_output)},
      {"signal", known(finding.scene.signal)},
      {"call", known(finding.scene.call)},
      {"input", known(finding.scene.input)},
      {"stack", finding.scene.stack.empty() ? Json() : Json(finding.scene.stack)},
      {"before_restart", finding.before_restart},
      {"sites", finding.count_sites ? count_sites_json(*finding.count_sites) : sites_json(finding.sites)}};
}

Json sizes_json(const CellRecord& cell) {
  if (cell.workload.traits.is_read_from_outside) return nullptr;
  if (cell.counting == nullptr || !cell.counting->state.counts) return nullptr;
  const Counts& counts = *cell.counting->state.counts;
  Json classes = Json::array();
  for (std::size_t index = 0; index < size_class_count; ++index) {
    if (counts.sizes[index] == 0) continue;
    classes.push_back({{"up_to_bytes", index + 1 < size_class_count ? Json(size_class_limit(index)) : Json()},
                       {"allocations", counts.sizes[index]}});
  }
  return {{"calls", call_figure(cell, counts.sample.age)}, {"classes", classes}};
}

Json account_json(const ResidentAccountParts& parts) {
  return {{"live_bytes", known(parts.live)},
          {"held_not_live_bytes", known(parts.held_not_live)},
          {"outside_allocator_bytes", known(parts.outside)},
          {"harness_bytes", known(parts.harness)}};
}

Json outside_json(const Measures& measures) {
  Json json;
  for (const FigureColumn& part : parts_outside_heap)
    json[std::string(part.label) + "_bytes"] = known(measures.last_known.*part.member);
  return json;
}

Json runtime_heap_json(const Sample& known_last) {
  if (!known_last.runtime_heap_bytes && !known_last.runtime_used_bytes) return nullptr;
  return {{"live_bytes", known(known_last.runtime_heap_bytes)},
          {"used_bytes", known(known_last.runtime_used_bytes)},
          {"external_bytes", known(known_last.runtime_external_bytes)},
          {"limit_bytes", known(known_last.runtime_heap_limit_bytes)},
          {"collections", known(known_last.runtime_collections)}};
}

Json resources_json(const CellResult& cell) {
  std::map<std::string, ResourceState> states = cell.record.process.state.holdings.resources;
  Json json;
  for (const FigureColumn& resource : resources) {
    const std::string name(resource.name);
    json[name] = {{"count", known(cell.measures.last_known.*resource.member)},
                  {"limit", known(states[name].limit)}};
  }
  return json;
}

Json history_json(const CellRecord& cell) {
  Json points = Json::array();
  for (const AccountPoint& point : account_over_time(cell, most_history_points)) {
    Json entry{{"calls", call_figure(cell, point.age)},
               {"seconds", point.seconds},
               {"resident_bytes", known(point.resident)}};
    entry.update(account_json(point.parts));
    points.push_back(std::move(entry));
  }
  return points;
}

void add_calls(const CellResult& cell, Json& json) {
  const Sample& latest = cell.record.process.state.latest;
  const Sample counts = cell.counts();
  const WorkloadPlan& workload = cell.record.workload;
  const Totals& totals = cell.measures.totals;
  json.update(
      {{"calls", call_figure(cell.record, totals.calls)},
       {"failed_calls", call_figure(cell.record, totals.failed_calls)},
       {"skipped_calls", call_figure(cell.record, totals.skipped_calls)},
       {"inputs", workload.input_count > 0 ? Json(workload.input_count) : Json()},
       {"inputs_used", known(latest.inputs_used)},
       {"counted", cell.record.counting == nullptr || workload.traits.is_read_from_outside
                       ? Json()
                       : Json(workload.has_twin() ? "twin" : "in_place")},
       {"counted_calls", totals.counted_calls ? call_figure(cell.record, *totals.counted_calls) : Json()},
       {"allocations_per_call", known(cell.measures.allocations_per_call)},
       {"max_allocations_per_call", known(cell.measures.max_allocations_per_call)},
       {"bytes_per_call", known(cell.measures.bytes_per_call)},
       {"allocations", known(totals.allocations)},
       {"frees", known(totals.frees)},
       {"allocated_bytes", known(totals.allocated_bytes)},
       {"live_bytes", known(counts.live_bytes)},
       {"peak_live_bytes", known(counts.peak_live_bytes)},
       {"resident_bytes", known(latest.resident_bytes)},
       {"peak_resident_bytes", known(totals.peak_resident_bytes)},
       {"linear_memory_bytes", workload.has_linear_memory() ? known(latest.resident_bytes) : Json()},
       {"minor_page_faults", known(totals.minor_faults)},
       {"major_page_faults", known(totals.major_faults)},
       {"latency_seconds", latency_json(cell.measures.latency)},
       {"malloc_latency_seconds", latency_json(cell.measures.malloc_latency)},
       {"warm_up",
        {{"calls", call_figure(cell.record, cell.measures.warm_up_calls)},
         {"latency_seconds", latency_json(cell.measures.warm_up_latency)}}},
       {"running_share", known(cell.measures.running_share)}});
}

Json reloads_json(const CellResult& cell) {
  if (!cell.record.workload.traits.is_reloadable) return nullptr;
  const ReloadCounts& reloads = cell.measures.totals.reloads;
  const std::optional<Period>& period = cell.record.process.state.period;
  return {{"done", reloads.done},
          {"failed", reloads.failed},
          {"not_unloaded", reloads.not_unloaded},
          {"seconds", to_seconds(Duration(reloads.took_ns))},
          {"new_build_after_call", period ? Json(period->start.age) : Json()}};
}

Json cell_json(const CellResult& cell) {
  Json json{{"workload", cell.record.workload.name},
            {"allocator", cell.record.allocator.name},
            {"verdict", name_of(cell.verdict)},
            {"state", name_of(cell.state)}};
  add_calls(cell, json);
  Json statistics = Json::object();
  for (const auto& [name, value] : allocator_statistics(cell.measures))
    statistics[std::string(name) + "_bytes"] = known(value);
  Json findings = Json::array();
  for (const Finding& finding : cell.findings) findings.push_back(finding_json(finding, cell));
  json.update(
      {{"findings", findings},
       {"inconclusive_because", cell.inconclusive_because()},
       {"growth_bound_bytes_per_hour", known(cell.growth_bound_bytes_per_hour())},
       {"decisions", decisions_json(cell)},
       {"notes", wording::with_steps(cell.notes, cell.next_steps, cell)},
       {"memory_trend", cell.trends ? Json(trend_name(cell.trends->memory)) : Json()},
       {"time_trend", cell.trends ? Json(trend_name(cell.trends->time)) : Json()},
       {"resident_growth_bytes_per_hour", cell.trends ? known(cell.trends->resident_bytes_per_hour) : Json()},
       {"baseline", baseline_json(cell)},
       {"restarts", cell.record.process.state.past.restarts},
       {"reloads", reloads_json(cell)},
       {"program", program_json(cell.record.process.state.program)},
       {"replay", replay_json(cell)},
       {"resident_account", account_json(cell.measures.account)},
       {"purge_returned_bytes", known(cell.measures.purge_returned_bytes)},
       {"allocator_statistics", statistics},
       {"wasm", wasm_json(cell)},
       {"allocation_sizes", sizes_json(cell.record)},
       {"waste_bytes", known(cell.measures.account.held_not_live)},
       {"outside_heap", outside_json(cell.measures)},
       {"runtime_heap", runtime_heap_json(cell.measures.last_known)},
       {"resources", resources_json(cell)},
       {"resident_history", history_json(cell.record)}});
  return json;
}

void add_plan(const Plan& plan, const PlanFacts& facts, Json& json) {
  json["checks"] = Json::array();
  if (plan.checks.budget) json["checks"].push_back("budget");
  if (plan.checks.trend) json["checks"].push_back("trend");
  if (plan.checks.regression) json["checks"].push_back("regression");
  json["shard"] = plan.shard ? Json{{"index", plan.shard->index}, {"count", plan.shard->count}} : Json();
  json.update({{"config", known(plan.config_file.string())},
               {"seed", plan.seed},
               {"jobs", plan.jobs},
               {"memory_limit_bytes", plan.memory_limit}});
  json["allocators"] = Json::array();
  for (const AllocatorPlan& allocator : plan.allocators) {
    json["allocators"].push_back({{"name", allocator.name},
                                  {"base", known(allocator.base)},
                                  {"version", known(facts.of(allocator).version)},
                                  {"library", known(allocator.library.string())},
                                  {"env", masked_settings(allocator.env)}});
  }
  json["workloads"] = Json::array();
  for (const WorkloadPlan& workload : plan.workloads) {
    Json& entry = json["workloads"].emplace_back(Json{{"name", workload.name}});
    entry.update(kind_json(workload, facts));
    entry.update({{"params", masked_settings(workload.params)},
                  {"threads", workload.has_calls() ? Json(workload.threads) : Json()},
                  {"rate", known(workload.rate)},
                  {"schedule", name_of(workload.schedule)},
                  {"variant_of", known(workload.variant_of)}});
  }
}

}  // namespace

std::string render_json(const RunResult& result) {
  const RunRecord& run = result.record;
  const Machine& host = run.machine;
  Json json{{"format", report_format},
            {"verdict", name_of(result.verdict)},
            {"state", name_of(run.state)},
            {"heapsoak_version", run.heapsoak_version},
            {"started_at", run.started_at},
            {"elapsed_seconds", to_seconds(run.elapsed)},
            {"job", name_of(run.job)},
            {"job_seconds", to_seconds(run.elapsed + run.further_time)},
            {"earlier_seconds", to_seconds(run.elapsed_earlier)},
            {"commit", json_values::commit_json(run.commit)},
            {"clock", run.clock.name()},
            {"host",
             {{"hostname", known(host.hostname)},
              {"system", known(host.system)},
              {"kernel", known(host.kernel)},
              {"cpu", known(host.cpu)},
              {"cores", host.cores},
              {"memory_bytes", host.memory_bytes},
              {"huge_pages", known(host.huge_pages)}}},
            {"inconclusive_because", result.doubts},
            {"warnings", wording::warnings(run)}};
  add_plan(*run.plan, run.facts, json);
  json["cells"] = Json::array();
  for (const CellResult& cell : result.cells) json["cells"].push_back(cell_json(cell));
  return json_values::as_file(json);
}

}  // namespace heapsoak
