#pragma once

#include "analysis/result.hpp"
#include "record/bisection.hpp"

namespace heapsoak::bisect {

// It refers to its record and bisection, and so must not outlive them. The run is the bad end's soak.
struct BisectResult {
  RunResult run;
  const Bisection& bisection;
};

}  // namespace heapsoak::bisect
