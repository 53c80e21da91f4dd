#pragma once

#include "analysis/result.hpp"
#include "cli/plan_flags.hpp"

namespace heapsoak::cli {

// What `run`, `serve` and `exec` share: checks the plan, soaks it, writes the reports and prints the result.
ExitStatus soak(const Arguments& arguments, bool serving, decltype(plan_from)* make_plan = plan_from);

// Prints a result, and writes its reports into `folder`.
ExitStatus deliver(const RunResult& result, const fs::path& folder);

}  // namespace heapsoak::cli
