#include "export/compare/budgets.hpp"
#include "export/json_values.hpp"
#include "export/reports.hpp"

namespace heapsoak::compare {
namespace {

using json_values::estimate_json;
using json_values::Json;
using json_values::known;

Json ratio_json(const std::optional<Ratio>& ratio) {
  if (!ratio) return nullptr;
  Json json = estimate_json(*ratio);
  json["difference"] = difference_names.at(static_cast<std::size_t>(ratio->difference));
  json["ruled_out"] = ratio->answer == paired::Answer::same;
  return json;
}

Json names_json(const Row* row) {
  if (row == nullptr) return nullptr;
  return {{"workload", row->workload().name}, {"allocator", row->allocator()}};
}

Json wasm_costs_json(const std::optional<WasmCosts>& costs) {
  if (!costs) return nullptr;
  return {{"module_bytes", known(costs->module_bytes)},
          {"module_gzip_bytes", known(costs->module_gzip_bytes)},
          {"compile_seconds", known(costs->compile_seconds)},
          {"instantiate_seconds", known(costs->instantiate_seconds)},
          {"initial_memory_bytes", known(costs->initial_memory_bytes)},
          {"growth_steps", known(costs->growth_steps)},
          {"growth_seconds", known(costs->growth_seconds)},
          {"boundary_seconds", known(costs->boundary_seconds)},
          {"boundary_share", known(costs->boundary_share)},
          {"boundary_allocations_per_call", known(costs->boundary_allocations_per_call)}};
}

Json row_json(const Row& row) {
  std::uint64_t timed_calls = 0;
  for (const HeatProcess& process : *row.heats) timed_calls += process.steady_latency().count();
  Json json = names_json(&row);
  json.update({{"processes", row.heats->size()},
               {"timed_calls", timed_calls},
               {"median_seconds", estimate_json(row.median)},
               {"mean_seconds", estimate_json(row.mean)},
               {"baseline", names_json(row.baseline)},
               {"against_baseline", ratio_json(row.against_baseline)},
               {"first_call_seconds", estimate_json(row.first_call)},
               {"warm_up_calls", known(row.warm_up_calls)},
               {"warm_up_page_faults", known(row.warm_up_page_faults)},
               {"page_faults_per_call", known(row.page_faults_per_call)},
               {"high_water_bytes", known(row.high_water_bytes)},
               {"wasm", wasm_costs_json(row.wasm)},
               {"failed", row.failed},
               {"still_growing", known(row.growing)}});
  return json;
}

// `cells` are those of the run's report, which has each one's sizes.
Json variant_json(const Variant& variant, const CompareResult& result, const Json& cells) {
  const Json& cell = cells.at(&variant.cell() - result.run.cells.data());
  Json json{{"workload", variant.workload().name}};
  for (const char* key : {"counted_calls", "allocations_per_call", "max_allocations_per_call",
                          "bytes_per_call", "allocation_sizes"})
    json[key] = cell.at(key);
  json.update({{"allocator_share", nullptr},
               {"checksums_agreed", variant.checksums_agreed},
               {"suggested_budget", nullptr}});
  if (variant.better_allocator != nullptr) {
    json["allocator_share"] = {{"at_least", *variant.least_allocator_share},
                               {"of", variant.first_working->allocator()},
                               {"proved_by", variant.better_allocator->allocator()}};
  }
  if (variant.budget) {
    json["suggested_budget"] = {{"allocations_per_call", variant.budget->allocations_per_call},
                                {"max_allocations_per_call", variant.budget->max_allocations_per_call},
                                {"from_calls", variant.budget->from_calls},
                                {"yaml", budget_line(*variant.budget)}};
  }
  return json;
}

Json crossing_json(const Crossing& crossing) {
  return {{"wasm", names_json(crossing.wasm)},
          {"native", names_json(crossing.native)},
          {"ratio", ratio_json(crossing.ratio)}};
}

Json table_json(const Table& table, const CompareResult& result, const Json& cells) {
  Json json{{"name", table.name}};
  for (const char* key : {"rows", "workloads", "wasm_over_native", "advice"}) json[key] = Json::array();
  for (const Row& row : table.rows) json["rows"].push_back(row_json(row));
  for (const Variant& variant : table.variants)
    json["workloads"].push_back(variant_json(variant, result, cells));
  for (const Crossing& crossing : table.crossings) {
    json["wasm_over_native"].push_back(crossing_json(crossing));
    json["wasm_over_native"].back()["control"] =
        crossing.control != nullptr ? crossing_json(*crossing.control) : Json();
  }
  for (const Advice& advice : table.advice) {
    json["advice"].push_back({{"kind", advice_names.at(static_cast<std::size_t>(advice.kind))},
                              {"message", advice.message},
                              {"recommends", names_json(advice.recommends)}});
  }
  return json;
}

// With the fields of a table of calls that a command has too.
Json command_json(const CommandTable& table) {
  const auto names = [&](const std::string& allocator) {
    return Json{{"workload", table.name}, {"allocator", allocator}};
  };
  Json json{{"name", table.name}, {"unit", name_of(table.unit)}, {"length", table.length}};
  for (const char* key : {"rows", "workloads", "wasm_over_native", "advice"}) json[key] = Json::array();
  for (const CommandRow& row : table.rows) {
    const tune::Figures figures = row.figures.value_or(tune::Figures{});
    json["rows"].push_back(names(row.allocator));
    json["rows"].back().update({{"processes", figures.runs},
                                {"median_seconds", estimate_json(figures.wall_seconds)},
                                {"mean_seconds", estimate_json(figures.wall_seconds)},
                                {"cpu_seconds", estimate_json(figures.cpu_seconds)},
                                {"baseline", names(table.rows.front().allocator)},
                                {"against_baseline", ratio_json(row.wall_ratio)},
                                {"cpu_against_baseline", ratio_json(row.cpu_ratio)},
                                {"resident_bytes", row.figures ? Json(figures.resident_bytes.value) : Json()},
                                {"high_water_bytes", known(figures.peak_resident_bytes)},
                                {"failed", !row.failure.empty()}});
  }
  json["advice"].push_back({{"kind", advice_names.at(static_cast<std::size_t>(table.advice.kind))},
                            {"message", table.advice.message},
                            {"recommends", table.recommends.empty() ? Json() : names(table.recommends)}});
  return json;
}

}  // namespace
}  // namespace heapsoak::compare

std::string heapsoak::render_json(const compare::CompareResult& result) {
  using namespace compare;
  Json json = Json::parse(heapsoak::render_json(result.run));
  Json tables = Json::array();
  for (const Table& table : result.tables) tables.push_back(table_json(table, result, json.at("cells")));
  for (const CommandTable& table : result.commands) tables.push_back(command_json(table));
  json["comparisons"] = std::move(tables);
  return json_values::as_file(json);
}
