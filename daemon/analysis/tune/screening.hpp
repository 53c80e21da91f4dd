#pragma once

#include "analysis/tune/laboratory.hpp"
#include "analysis/tune/offers.hpp"

namespace heapsoak::tune {

// A single trial's time can be off by this much, so it drops a candidate only further past the limit.
inline constexpr double most_strain_in_one_trial = 1.25;

// One round of short trials, planned for `seconds`: each allocator, each setting alone, and then settings
// together. The first offer is the baseline's.
void screen(Laboratory& laboratory, const std::vector<Offer>& offers, double seconds);

}  // namespace heapsoak::tune
