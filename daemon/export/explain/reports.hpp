#pragma once

#include "analysis/explained.hpp"

namespace heapsoak::explain {

// That of the first soak, with `explanations` added.
std::string render_json(const ExplainResult& result);
std::string render_markdown(const ExplainResult& result);
std::string render_html(const ExplainResult& result);
// For a terminal.
std::string render_text(const ExplainResult& result);

// The first soak's findings without their sampled sites and their advice, which the explanations take the
// place of.
RunResult without_guesses(const ExplainResult& result);

// Writes every report file into a folder.
void write_reports(const ExplainResult& result, const fs::path& folder);

}  // namespace heapsoak::explain
