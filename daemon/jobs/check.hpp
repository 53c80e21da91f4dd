#pragma once

#include "record/facts.hpp"

namespace heapsoak {

// Starts every allocator and workload once, and makes no calls. Throws an Error at the first that fails.
PlanFacts check_plan(const Plan& plan, std::vector<std::string>& warnings);

}  // namespace heapsoak
