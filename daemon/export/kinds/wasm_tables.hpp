#pragma once

#include <nlohmann/json_fwd.hpp>

#include "export/wording.hpp"

// What reports say of WebAssembly cells alone.
namespace heapsoak {

struct WasmTable {
  std::string_view title;
  wording::Table rows;  // the first is the heading
  std::string alignment;
};

// None if no cell is WebAssembly.
std::vector<WasmTable> wasm_tables(const RunResult& result);

// The columns of those tables for one cell. None if its process has not started.
wording::Facts wasm_facts(const CellResult& cell);

// Null for anything but WebAssembly.
nlohmann::ordered_json wasm_json(const CellResult& cell);

}  // namespace heapsoak
