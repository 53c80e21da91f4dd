#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

struct WasmMeasures {
  WasmFigures figures;
  Figure touched_bytes;  // at the last sample
  // An empty function's time with the same inputs, and its share of the median call. Both leave out the
  // reading of the clock.
  std::optional<double> boundary_seconds;
  std::optional<double> boundary_share;
  // What the glue asks of the module's allocator. A counting build's totals include these.
  std::optional<double> boundary_allocations_per_call;
  std::optional<double> boundary_frees_per_call;
  std::optional<double> boundary_bytes_per_call;
  bool grew_after_warm_up = false;
};

inline std::optional<double> seconds_of(Figure nanoseconds) {
  return nanoseconds ? std::optional(to_seconds(Duration(*nanoseconds))) : std::nullopt;
}

// In nanoseconds, in the order in which they are paid.
inline std::array<std::pair<const char*, Figure>, 4> cold_costs(const WasmFigures& figures) {
  return {{{"compile", figures.compile_ns},
           {"instantiate", figures.instantiate_ns},
           {"set_up", figures.set_up_ns},
           {"first_call", figures.first_call_ns}}};
}

// Nothing unless the cell is WebAssembly, and its process has started.
std::optional<WasmMeasures> measure_wasm(const CellRecord& cell, const Measures& measures);

// Empty for any other kind, and where the usual advice holds.
std::string_view wasm_advice(FindingKind kind, const CellRecord& cell);

// Whether a driver's JavaScript stands between heapsoak and the module.
bool has_glue(const WorkloadPlan& workload);

// What a reader of a Wasm cell's figures must know.
std::vector<std::string> notes_on_wasm(const CellRecord& cell, const Measures& measures);

}  // namespace heapsoak
