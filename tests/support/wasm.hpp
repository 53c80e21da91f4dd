#pragma once

#include "support/soak.hpp"

namespace heapsoak::test {

// The path of a module that is built from tests/wasm.
std::string test_wasm(const std::string& name);

// A line of a `workloads` list that runs one scenario of scenarios.c, and is named after it. Its builds are
// named after their modules, and the one named "counting" is the counting build.
std::string wasm_scenario(const std::string& name, long n = 0, const Words& builds = {"plain"},
                          const std::string& more = "");

// Runs `run` or `compare` on a config that examples/wasm/build.sh has made. `flags` is split at spaces.
SoakOutcome run_example(const std::string& command, const std::string& config, const std::string& flags);

}  // namespace heapsoak::test
