#pragma once

#include "record/isolation.hpp"

namespace heapsoak::isolate {

// The answer in one sentence, which starts with the steps if any are blamed.
std::string headline_of(const Isolation& isolation);
std::string steps_of(const Cause& cause);
// What it gains, what it needs, and how far that is proved.
std::vector<std::string> account_of(const Cause& cause, const Isolation& isolation);
std::vector<std::string> remarks_on(const Isolation& isolation);

}  // namespace heapsoak::isolate
