#pragma once

#include "analysis/tune/answer.hpp"
#include "export/document/document.hpp"

namespace heapsoak::tune {

// Every trial's memory against its time, and the winner's memory over time against the baseline's. Either is
// left out if there is nothing to draw.
doc::Blocks plots_of(const Answer& answer);

}  // namespace heapsoak::tune
