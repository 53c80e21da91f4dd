#pragma once

#include "config/plan.hpp"

namespace heapsoak {

// For a job that starts programs again and again, before it starts any. `job` is its command's name.
void warn_of_restarts(const Plan& plan, std::string_view job);

}  // namespace heapsoak
