#pragma once

#include "analysis/result.hpp"

namespace heapsoak::wording {

// A sentence that ends with the command.
std::string next_step(NextStep step, const CellResult& cell);

// A finding's advice, and then its next steps, a line each.
std::vector<std::string> advice(const Finding& finding, const CellResult& cell);

// A cell's own notes, and then their next steps.
std::vector<std::string> notes_with_steps(const CellResult& cell);

}  // namespace heapsoak::wording
