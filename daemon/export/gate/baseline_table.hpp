#pragma once

#include "export/document/document.hpp"
#include "export/json_values.hpp"

// A run beside its baseline.
namespace heapsoak {

// A row for each cell that has one.
doc::Sheet baseline_table(const RunResult& result);

json_values::Json baseline_json(const CellResult& cell);

// The cell's earlier nights and this one, for charts. Null without a history.
json_values::Json nights_json(const CellResult& cell);

}  // namespace heapsoak
