#pragma once

#include "cli/command.hpp"
#include "jobs/soak.hpp"

namespace heapsoak::cli {

// What `run`, `serve` and `exec` share: turns flags into the options of a soak, and prints its result.
ExitStatus soak(const Plan& plan, const Arguments& arguments, std::function<Plan()> read_plan_again = {});

}  // namespace heapsoak::cli
