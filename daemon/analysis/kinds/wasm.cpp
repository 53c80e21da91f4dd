#include "analysis/kinds/wasm.hpp"

#include <fmt/core.h>

namespace heapsoak {
namespace {

void measure_boundary_time(const Measures& measures, WasmMeasures& wasm) {
  const WasmFigures& figures = wasm.figures;
  if (!figures.empty_call_ns || !figures.clock_ns) return;
  const double clock = to_seconds(Duration(*figures.clock_ns));
  wasm.boundary_seconds = std::max(0.0, to_seconds(Duration(*figures.empty_call_ns)) - clock);
  if (measures.latency.p50 > clock)
    wasm.boundary_share = std::min(1.0, *wasm.boundary_seconds / (*measures.latency.p50 - clock));
}

void measure_glue(const CellRecord& cell, WasmMeasures& wasm) {
  // The host's own glue has one reused buffer, and no way to allocate.
  if (!has_glue(cell.workload)) {
    wasm.boundary_allocations_per_call = wasm.boundary_frees_per_call = wasm.boundary_bytes_per_call = 0;
    return;
  }
  const auto twin =
      std::find_if(cell.run.processes.rbegin(), cell.run.processes.rend(), [&](const ProcessRecord& each) {
        return each.role == Role::twin && each.workload == cell.workload.name && each.state.wasm;
      });
  if (twin == cell.run.processes.rend() || twin->state.wasm->glue_calls.value_or(0) == 0) return;
  const WasmFigures& glue = *twin->state.wasm;
  const auto per_call = [&](Figure total) {
    return total ? std::optional(*total.number() / *glue.glue_calls.number()) : std::nullopt;
  };
  wasm.boundary_allocations_per_call = per_call(glue.glue_allocations);
  wasm.boundary_frees_per_call = per_call(glue.glue_frees);
  wasm.boundary_bytes_per_call = per_call(glue.glue_bytes);
}

}  // namespace

std::optional<WasmMeasures> measure_wasm(const CellRecord& cell, const Measures& measures) {
  if (!cell.process.state.wasm) return std::nullopt;
  WasmMeasures wasm{.figures = *cell.process.state.wasm};
  wasm.grew_after_warm_up = wasm.figures.last_growth_call.value_or(0) > measures.warm_up_calls;
  if (const std::span<const Sample> samples = cell.process.samples.all(); !samples.empty())
    wasm.touched_bytes = samples.back().touched_bytes;
  measure_boundary_time(measures, wasm);
  measure_glue(cell, wasm);
  return wasm;
}

std::string_view wasm_advice(FindingKind kind, const CellRecord& cell) {
  const WasmPlan* wasm = cell.workload.as_kind<WasmPlan>();
  if (wasm == nullptr) return "";
  if (kind == FindingKind::crash)
    return "For names in its stack, build the module so that it keeps its name section.";
  if (kind == FindingKind::fragmentation || kind == FindingKind::bloat) {
    return "Try a build with another allocator. "
           "In the code, keep long-lived blocks apart from short-lived ones, or use fewer sizes.";
  }
  if (kind == FindingKind::retention)
    return "Linear memory never shrinks. Only a new instance gives it back.";
  if (kind != FindingKind::growth || cell.counting != nullptr) return "";
  return wasm->driver.empty() ? "Add a `counting` build to tell a leak from fragmentation."
                              : "Look for objects of the package that JavaScript never frees or deletes. "
                                "A `counting` build would tell a leak from fragmentation.";
}

bool has_glue(const WorkloadPlan& workload) {
  const WasmPlan* wasm = workload.as_kind<WasmPlan>();
  return wasm != nullptr && !wasm->driver.empty();
}

std::vector<std::string> notes_on_wasm(const CellRecord& cell, const Measures& measures) {
  const std::optional<WasmMeasures> wasm = measure_wasm(cell, measures);
  std::vector<std::string> notes;
  if (!wasm) return notes;
  if (wasm->grew_after_warm_up) {
    notes.push_back(fmt::format(
        "Linear memory grew during measurement, last in call {} of {}, so these times are not a steady state's.",
        format_count(*wasm->figures.last_growth_call), format_count(cell.process.state.latest.calls())));
  }
  if (!wasm->figures.growth_steps) {
    notes.emplace_back(
        "Growth steps are not counted, because the module uses a feature that heapsoak cannot read past.");
  }
  return notes;
}

}  // namespace heapsoak
