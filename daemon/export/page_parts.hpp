#pragma once

#include "analysis/result.hpp"
#include "export/template_values.hpp"
#include "export/wording.hpp"

namespace heapsoak::page_parts {

// What the pages of `compare`, `tune` and `explain` have in common. They have no script.

// For the partial `sheet`. `rows` begins with the header.
template_values::Object sheet_view(const wording::Table& rows, std::string_view alignment,
                                   std::string_view title, std::string_view caption = "");

// Puts `body`, a template for `view`, into page/frame.mustache, between the run's findings and its notes. The
// view must have `command`, `heading` and `summary`.
std::string render_page(std::string_view body, template_values::Object view, const RunResult& run,
                        bool shows_allowed);

}  // namespace heapsoak::page_parts
