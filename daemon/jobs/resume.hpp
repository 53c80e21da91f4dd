#pragma once

#include "supervisor/prepare/prepared_workload.hpp"

namespace heapsoak {

// Gives each process its fingerprint and what its cell has left in the folder, and shortens a run by what is
// done. False if nothing is left to do. Throws, with the folder untouched, if that cannot be gone on with.
bool take_over(const fs::path& folder, const PreparedWorkloads& prepared, RunRecord& run);

}  // namespace heapsoak
