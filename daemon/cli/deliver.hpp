#pragma once

#include "analysis/bisect/result.hpp"
#include "analysis/compare/result.hpp"
#include "analysis/explained.hpp"
#include "analysis/isolated.hpp"
#include "analysis/tune/answer.hpp"
#include "cli/command.hpp"

namespace heapsoak::cli {

ExitStatus status_of(Verdict verdict);

inline RunResult& run_in(RunResult& result) { return result; }
RunResult& run_in(auto& result) { return result.run; }

// Each writes the reports into `folder`, prints the result, and gives its exit status. On a terminal, the
// next commands have the words of `typed`: the plan before it was masked.
ExitStatus deliver(const RunResult& result, const fs::path& folder, const Plan* typed = nullptr);
ExitStatus deliver(compare::CompareResult result, const fs::path& folder, const Plan* typed = nullptr);
ExitStatus deliver(const explain::ExplainResult& result, const fs::path& folder, const Plan* typed = nullptr);
ExitStatus deliver(const isolate::IsolateResult& result, const fs::path& folder, const Plan* typed = nullptr);
ExitStatus deliver(const bisect::BisectResult& result, const fs::path& folder, const Plan* typed = nullptr);
ExitStatus deliver(const tune::TuneResult& result, const fs::path& folder, const Plan* typed = nullptr);

}  // namespace heapsoak::cli
