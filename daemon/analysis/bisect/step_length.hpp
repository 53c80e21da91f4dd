#pragma once

#include "analysis/result.hpp"
#include "record/bisection.hpp"

namespace heapsoak::bisect {

// The calls or milliseconds after which the two ends' soaks could have been told apart as well as at their
// ends, with some to spare.
std::int64_t step_length_for(const Fault& fault, const CellResult& good, const CellResult& bad);

}  // namespace heapsoak::bisect
