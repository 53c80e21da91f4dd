#pragma once

#include "export/document/document.hpp"

// The parts that every job's document has.
namespace heapsoak::doc {

// Headed by the run's verdict.
Document begin_document(const RunResult& run);

// What it is, where in the code, when it meets a limit, and what to do.
Blocks account_of(const Finding& finding, const CellResult& cell);

// The findings, each once for all of its allocators, and then what could not be judged.
void add_findings(const RunResult& run, Document& document);
// The notes and the setting.
void add_notes(const RunResult& run, Document& document);

std::string key_of(std::initializer_list<std::string_view> names);

}  // namespace heapsoak::doc
