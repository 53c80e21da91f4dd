#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

std::string render_json(const RunResult& result);
std::string render_markdown(const RunResult& result);
std::string render_junit(const RunResult& result);
std::string render_bencher(const RunResult& result);
std::string render_samples(const RunResult& result);
std::string render_html(const RunResult& result);
// The same page, which goes on fetching itself.
std::string render_live_html(const RunResult& result);
// For a terminal.
std::string render_text(const RunResult& result);

// The parts that a comparison's reports have too: findings in Markdown, and all that follows a terminal's
// table.
std::string markdown_findings(const RunResult& result);
std::string text_of_findings(const RunResult& result);
std::string render_text_ending(const RunResult& result);

// samples.csv and the heap profiles, which every job that has soaked leaves.
void write_measurements(const RunResult& result, const fs::path& folder);

// Writes every report file into a folder.
void write_reports(const RunResult& result, const fs::path& folder);

}  // namespace heapsoak
