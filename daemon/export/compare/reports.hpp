#pragma once

#include "analysis/compare/result.hpp"

namespace heapsoak::compare {

// That of a run, with `comparisons` added.
std::string render_json(const CompareResult& result);
std::string render_markdown(const CompareResult& result);
std::string render_html(const CompareResult& result);
// For a terminal.
std::string render_text(const CompareResult& result);

// Writes every report file into a folder.
void write_reports(const CompareResult& result, const fs::path& folder);

}  // namespace heapsoak::compare
