#pragma once

#include "analysis/compare/result.hpp"
#include "analysis/explained.hpp"
#include "analysis/tune/answer.hpp"
#include "cli/command.hpp"

namespace heapsoak::cli {

ExitStatus status_of(Verdict verdict);

// Each writes the reports into `folder`, prints the result, and gives its exit status.
ExitStatus deliver(const RunResult& result, const fs::path& folder);
ExitStatus deliver(const compare::CompareResult& result, const fs::path& folder);
ExitStatus deliver(const explain::ExplainResult& result, const fs::path& folder);
ExitStatus deliver(const tune::TuneResult& result, const fs::path& folder);

}  // namespace heapsoak::cli
