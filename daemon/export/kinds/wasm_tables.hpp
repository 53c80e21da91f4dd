#pragma once

#include <nlohmann/json_fwd.hpp>

#include "export/document/document.hpp"
#include "export/wording.hpp"

// What reports say of WebAssembly cells alone.
namespace heapsoak {

// None if no cell is WebAssembly.
void add_wasm_tables(const RunResult& result, doc::Blocks& blocks);

// The columns of those tables for one cell. None if its process has not started.
wording::Facts wasm_facts(const CellResult& cell);

// Null for anything but WebAssembly.
nlohmann::ordered_json wasm_json(const CellResult& cell);

}  // namespace heapsoak
