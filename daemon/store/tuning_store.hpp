#pragma once

#include "record/tuning.hpp"

namespace heapsoak::tune {

// Adds it to the latest start in the folder, in place of what was stored for its workload.
void write_tuning(const fs::path& folder, Tuning tuning);

// Those of the latest start, in the order of their first writing. The folder must hold a readable run.
Tunings read_tunings(const fs::path& folder);

}  // namespace heapsoak::tune
