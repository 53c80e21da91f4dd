#pragma once

#include "base/sample.hpp"

namespace heapsoak {

// What one Node process has measured of its WebAssembly, apart from calls and counts.
struct WasmFigures {
  // Over every module that it compiled.
  Figure module_bytes;
  Figure module_gzip_bytes;
  Figure compile_ns;

  // Cold costs: medians over this many fresh instances.
  Figure fresh_instances;
  Figure instantiate_ns;
  Figure set_up_ns;
  Figure first_call_ns;

  // Linear memory, and the executions of memory.grow since the first instance was made.
  Figure initial_memory_bytes;
  Figure memory_bytes;
  Figure growth_steps;
  Figure growth_ns;
  Figure last_growth_call;  // counted from 1; 0 if no call has grown it

  // Medians in the call loop: of the empty function with its inputs, and of the loop with nothing in it.
  Figure empty_call_ns;
  Figure clock_ns;

  // In a twin: what JavaScript asked of the module's allocator during `glue_calls` calls.
  Figure glue_calls;
  Figure glue_allocations;
  Figure glue_frees;
  Figure glue_bytes;

  bool operator==(const WasmFigures&) const = default;
};

struct WasmField {
  const char* name;
  Figure WasmFigures::*member;
};

// The names by which the host and run.db know them.
inline constexpr std::array<WasmField, 18> wasm_fields{{
    {"module_bytes", &WasmFigures::module_bytes},
    {"module_gzip_bytes", &WasmFigures::module_gzip_bytes},
    {"compile_ns", &WasmFigures::compile_ns},
    {"fresh_instances", &WasmFigures::fresh_instances},
    {"instantiate_ns", &WasmFigures::instantiate_ns},
    {"set_up_ns", &WasmFigures::set_up_ns},
    {"first_call_ns", &WasmFigures::first_call_ns},
    {"initial_memory_bytes", &WasmFigures::initial_memory_bytes},
    {"memory_bytes", &WasmFigures::memory_bytes},
    {"growth_steps", &WasmFigures::growth_steps},
    {"growth_ns", &WasmFigures::growth_ns},
    {"last_growth_call", &WasmFigures::last_growth_call},
    {"empty_call_ns", &WasmFigures::empty_call_ns},
    {"clock_ns", &WasmFigures::clock_ns},
    {"glue_calls", &WasmFigures::glue_calls},
    {"glue_allocations", &WasmFigures::glue_allocations},
    {"glue_frees", &WasmFigures::glue_frees},
    {"glue_bytes", &WasmFigures::glue_bytes},
}};

static_assert(sizeof(WasmFigures) == wasm_fields.size() * sizeof(Figure), "every figure needs a name");

}  // namespace heapsoak
