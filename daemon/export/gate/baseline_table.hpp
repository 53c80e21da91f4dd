#pragma once

#include "export/json_values.hpp"
#include "export/wording.hpp"

// A run beside its baseline.
namespace heapsoak {

inline constexpr std::string_view baseline_table_title = "Against the baseline";
inline constexpr std::string_view baseline_table_alignment = "llrrrrl";

// Empty if no cell has one.
wording::Table baseline_table(const RunResult& result);

json_values::Json baseline_json(const CellResult& cell);

// The cell's earlier nights and this one, for charts. Null without a history.
json_values::Json nights_json(const CellResult& cell);

}  // namespace heapsoak
