#pragma once

#include "support/soak.hpp"

namespace heapsoak::test {

// A line of a `workloads` list that runs one scenario of variants.c. `more` holds further keys.
std::string variant(const std::string& name, const std::string& scenario, long n = 0,
                    const std::string& more = "");

// `flags` is split at spaces.
SoakOutcome compare(const std::string& config, const std::string& flags);

// A cell's row, in whichever table. Throws if there is none.
const Json& row_of(const SoakOutcome& outcome, const std::string& workload,
                   const std::string& allocator = "glibc");

}  // namespace heapsoak::test
