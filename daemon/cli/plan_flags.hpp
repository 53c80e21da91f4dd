#pragma once

#include "cli/command.hpp"
#include "config/read_plan.hpp"

namespace heapsoak::cli {

// CONFIG, and the flags that override it.
std::vector<Option> plan_options();

// Those, and the flags of a command that soaks.
std::vector<Option> soak_options();

// Those, and the flags of a soak that ends with a verdict.
std::vector<Option> run_options();

// Completes a plan that has been read. `overrides` has what no flag says.
Plan apply_flags(Plan plan, const Arguments& arguments, Overrides overrides = {});

// The plan of CONFIG, with the flags applied.
Plan plan_from(const Arguments& arguments, const Overrides& overrides = {});

}  // namespace heapsoak::cli
