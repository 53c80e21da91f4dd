#pragma once

#include "cli/command.hpp"
#include "supervisor/prepare/prepared_workload.hpp"

namespace heapsoak::cli {

// --out, or else the latest run.
std::string folder_to_resume(const Arguments& arguments);

// Gives each process its fingerprint and what its cell has left in the folder, and shortens a run by what is
// done. False if nothing is left to do. Throws, with the folder untouched, if that cannot be gone on with.
bool take_over(const fs::path& folder, const PreparedWorkloads& prepared, RunRecord& run);

}  // namespace heapsoak::cli
