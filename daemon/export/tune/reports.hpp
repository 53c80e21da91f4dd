#pragma once

#include "analysis/tune/answer.hpp"

namespace heapsoak::tune {

// That of the first soak, with `tunings` added.
std::string render_json(const TuneResult& result);
std::string render_markdown(const TuneResult& result);
std::string render_html(const TuneResult& result);
// For a terminal.
std::string render_text(const TuneResult& result);

// Writes every report file into a folder.
void write_reports(const TuneResult& result, const fs::path& folder);

}  // namespace heapsoak::tune
