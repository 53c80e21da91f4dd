#pragma once

#include "base/files.hpp"
#include "record/isolation.hpp"

namespace heapsoak::isolate {

// Both are of the run's latest start, and throw an Error.
void write_isolation(const fs::path& folder, const Isolation& isolation);
Isolations read_isolations(const fs::path& folder);

}  // namespace heapsoak::isolate
