#pragma once

#include "analysis/tune/answer.hpp"
#include "export/template_values.hpp"

namespace heapsoak::tune {

// For page/tune.mustache: every trial's memory against its time, and the winner's memory over time against
// the baseline's. Either is left out if there is nothing to draw.
template_values::List plots_of(const Answer& answer);

}  // namespace heapsoak::tune
