#pragma once

#include "analysis/tune/laboratory.hpp"
#include "analysis/tune/offers.hpp"

namespace heapsoak::tune {

// Screens the offers, races the survivors in longer trials, drops the settings that add nothing, and confirms
// what is left in fresh runs. The first offer is the baseline's.
void search(Laboratory& laboratory, const std::vector<Offer>& offers);

}  // namespace heapsoak::tune
