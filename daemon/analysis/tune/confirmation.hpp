#pragma once

#include "analysis/tune/laboratory.hpp"

namespace heapsoak::tune {

// Runs the baseline and the entrants in rounds of one fresh trial each, in an order that turns round, until
// every ruling is clear or `seconds` are spent. Trials are no shorter than `least_length`, if the time
// allows.
void confirm(Laboratory& laboratory, std::vector<std::size_t> entrants, double seconds,
             std::int64_t least_length);

// One such round.
void run_confirming_round(Laboratory& laboratory, std::vector<std::size_t> entrants, std::int64_t length);

}  // namespace heapsoak::tune
