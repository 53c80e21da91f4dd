#pragma once

#include <span>

#include "analysis/verdict/decision.hpp"
#include "record/explanation.hpp"

namespace heapsoak::explain {

// One list from the sites of a runtime's profiler and those of a census, each with its largest first.
std::vector<Leak> order_leaks(std::vector<Leak> of_scripts, std::span<const Leak> native,
                              std::span<const Decision> of_soak);

}  // namespace heapsoak::explain
