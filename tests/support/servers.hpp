#pragma once

#include "support/soak.hpp"

namespace heapsoak::test {

// Makes a database in `folder`. Gives a line of a `workloads` list that runs it under pgbench.
std::string postgresql(const Sandbox& folder);

}  // namespace heapsoak::test
