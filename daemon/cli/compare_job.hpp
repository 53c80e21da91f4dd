#pragma once

#include "analysis/compare/result.hpp"
#include "cli/command.hpp"

namespace heapsoak::cli {

// The whole of `compare`.
ExitStatus run_comparison(const Arguments& arguments);

// Writes a comparison's reports into a folder, prints its tables, and gives its exit status.
ExitStatus deliver(const compare::CompareResult& result, const fs::path& folder);

}  // namespace heapsoak::cli
