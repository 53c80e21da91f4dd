#pragma once

#include "base/files.hpp"
#include "record/explanation.hpp"

namespace heapsoak::explain {

// Adds it to the latest start in the folder, in place of what was stored for its cell.
void write_explanation(const fs::path& folder, const Explanation& explanation);

// Those of the latest start, in the order of their first writing. The folder must hold a readable run.
Explanations read_explanations(const fs::path& folder);

}  // namespace heapsoak::explain
