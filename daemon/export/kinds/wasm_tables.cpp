#include "export/kinds/wasm_tables.hpp"

#include "analysis/kinds/wasm.hpp"
#include "export/json_values.hpp"

namespace heapsoak {
namespace {

using wording::bytes;
using wording::Facts;
using wording::seconds;

Facts memory_facts(const Sample& latest, const WasmMeasures& wasm) {
  return {{"initial memory", bytes(wasm.figures.initial_memory_bytes)},
          {"linear memory", bytes(latest.resident_bytes)},
          {"high-water mark", bytes(latest.peak_resident_bytes)},
          {"touched", bytes(wasm.touched_bytes)},
          {"growth steps", wording::count(wasm.figures.growth_steps)},
          {"time growing", seconds(seconds_of(wasm.figures.growth_ns))},
          {"all of Node", bytes(latest.node_resident_bytes)}};
}

Facts cold_facts(const Sample&, const WasmMeasures& wasm) {
  const WasmFigures& figures = wasm.figures;
  return {{"module", bytes(figures.module_bytes)},
          {"gzipped", bytes(figures.module_gzip_bytes)},
          {"compile", seconds(seconds_of(figures.compile_ns))},
          {"instantiate", seconds(seconds_of(figures.instantiate_ns))},
          {"set-up", seconds(seconds_of(figures.set_up_ns))},
          {"first call", seconds(seconds_of(figures.first_call_ns))}};
}

Facts boundary_facts(const Sample&, const WasmMeasures& wasm) {
  return {{"boundary", seconds(wasm.boundary_seconds)},
          {"its share", wording::share(wasm.boundary_share)},
          {"glue's allocations", wording::number(wasm.boundary_allocations_per_call)},
          {"glue's frees", wording::number(wasm.boundary_frees_per_call)}};
}

struct Topic {
  std::string_view title;
  Facts (*facts)(const Sample& latest, const WasmMeasures&);
};

constexpr std::array<Topic, 3> topics{{{"WebAssembly: memory", memory_facts},
                                       {"WebAssembly: cold cost", cold_facts},
                                       {"WebAssembly: the boundary, per call", boundary_facts}}};

}  // namespace

void add_wasm_tables(const RunResult& result, doc::Blocks& blocks) {
  for (const Topic& topic : topics) {
    doc::Sheet table{{{"workload", "build"}}, "ll"};
    for (const auto& fact : topic.facts({}, {})) {
      table.rows.front().emplace_back(fact.first);
      table.alignment += 'r';
    }
    for (const CellResult& cell : result.cells) {
      const std::optional<WasmMeasures> wasm = measure_wasm(cell.record, cell.measures);
      if (!wasm) continue;
      table.rows.push_back({cell.record.workload.name, cell.record.allocator.name});
      for (const auto& fact : topic.facts(cell.record.process.state.latest, *wasm))
        table.rows.back().push_back(fact.second);
    }
    if (table.rows.size() > 1)
      blocks.emplace_back(doc::Section{.title = std::string(topic.title), .blocks = {table}}, doc::off_page);
  }
}

Facts wasm_facts(const CellResult& cell) {
  const std::optional<WasmMeasures> wasm = measure_wasm(cell.record, cell.measures);
  Facts facts;
  if (!wasm) return facts;
  for (const Topic& topic : topics)
    std::ranges::move(topic.facts(cell.record.process.state.latest, *wasm), std::back_inserter(facts));
  return facts;
}

using json_values::known;

nlohmann::ordered_json wasm_json(const CellResult& cell) {
  const std::optional<WasmMeasures> wasm = measure_wasm(cell.record, cell.measures);
  if (!wasm) return nullptr;
  const Sample& latest = cell.record.process.state.latest;
  const WasmFigures& figures = wasm->figures;
  nlohmann::ordered_json json{{"initial_linear_memory_bytes", known(figures.initial_memory_bytes)},
                              {"linear_memory_bytes", known(latest.resident_bytes)},
                              {"peak_linear_memory_bytes", known(latest.peak_resident_bytes)},
                              {"touched_bytes", known(wasm->touched_bytes)},
                              {"node_resident_bytes", known(latest.node_resident_bytes)},
                              {"growth_steps", known(figures.growth_steps)},
                              {"growth_seconds", known(seconds_of(figures.growth_ns))},
                              {"last_growth_call", known(figures.last_growth_call)},
                              {"grew_after_warm_up", wasm->grew_after_warm_up},
                              {"module_bytes", known(figures.module_bytes)},
                              {"module_gzip_bytes", known(figures.module_gzip_bytes)},
                              {"fresh_instances", known(figures.fresh_instances)}};
  for (const auto& [name, cost] : cold_costs(figures))
    json[std::string(name) + "_seconds"] = known(seconds_of(cost));
  json["boundary"] = {{"seconds", known(wasm->boundary_seconds)},
                      {"share", known(wasm->boundary_share)},
                      {"allocations_per_call", known(wasm->boundary_allocations_per_call)},
                      {"frees_per_call", known(wasm->boundary_frees_per_call)},
                      {"bytes_per_call", known(wasm->boundary_bytes_per_call)}};
  return json;
}

}  // namespace heapsoak
