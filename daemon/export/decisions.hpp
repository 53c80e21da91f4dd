#pragma once

#include "export/document/document.hpp"
#include "export/json_values.hpp"
#include "export/wording.hpp"

// The decisions behind a verdict.
namespace heapsoak {

json_values::Json decisions_json(const CellResult& cell);

doc::Sheet decisions_table(const CellResult& cell);

// Each cell's, and then what each of those rules asks.
std::string render_why(const RunResult& result);

}  // namespace heapsoak
