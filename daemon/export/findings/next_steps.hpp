#pragma once

#include "export/document/document.hpp"

namespace heapsoak::wording {

doc::Verbatim next_step(NextStep step, const CellResult& cell, const Finding& finding = {});

// The lines that are not empty, and then a sentence for each step that ends with its command.
std::vector<std::string> with_steps(std::vector<std::string> lines, std::span<const NextStep> steps,
                                    const CellResult& cell, const Finding& finding = {});

}  // namespace heapsoak::wording
