#pragma once

#include "analysis/bisect/result.hpp"
#include "analysis/compare/result.hpp"
#include "analysis/explained.hpp"
#include "analysis/isolated.hpp"
#include "analysis/tune/answer.hpp"
#include "export/document/document.hpp"

// Each job has a document for people, and its report.json.
namespace heapsoak {

doc::Document document_of(const RunResult& result, bool is_live = false);
doc::Document document_of(const compare::CompareResult& result);
doc::Document document_of(const tune::TuneResult& result);
doc::Document document_of(const explain::ExplainResult& result);
doc::Document document_of(const isolate::IsolateResult& result);
doc::Document document_of(const bisect::BisectResult& result);

std::string render_json(const RunResult& result);
// These are that of the run, with `comparisons`, `tunings`, `explanations`, `isolations` or `bisection`
// added.
std::string render_json(const compare::CompareResult& result);
std::string render_json(const tune::TuneResult& result);
std::string render_json(const explain::ExplainResult& result);
std::string render_json(const isolate::IsolateResult& result);
std::string render_json(const bisect::BisectResult& result);

// `answer` is a job's own, and comes first in each failure.
std::string render_junit(const RunResult& result, const std::string& answer = "");
std::string render_bencher(const RunResult& result);
std::string render_samples(const RunResult& result);

inline std::string render_html(const RunResult& result) { return doc::as_html(document_of(result)); }
inline std::string render_live_html(const RunResult& result) {
  return doc::as_html(document_of(result, true));
}

// Writes every report file into a folder.
void write_reports(const doc::Document& document, const std::string& json, const fs::path& folder);

}  // namespace heapsoak
