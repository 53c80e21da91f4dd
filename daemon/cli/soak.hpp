#pragma once

#include "cli/command.hpp"
#include "jobs/soak.hpp"

namespace heapsoak::cli {

// What `run`, `serve`, `exec` and `watch` share: turns flags into the options of a soak, and prints its
// result.
ExitStatus soak(const Plan& plan, const Arguments& arguments, std::function<Plan()> read_plan_again = {},
                SoakObserver* further = nullptr);

}  // namespace heapsoak::cli
