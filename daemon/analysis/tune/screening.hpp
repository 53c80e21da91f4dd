#pragma once

#include "analysis/tune/laboratory.hpp"
#include "analysis/tune/offers.hpp"

namespace heapsoak::tune {

// One round of short trials, planned for `seconds`: each allocator, each setting alone, and then settings
// together. The first offer is the baseline's.
void screen(Laboratory& laboratory, const std::vector<Offer>& offers, double seconds);

}  // namespace heapsoak::tune
