#pragma once

#include "cli/command.hpp"
#include "supervisor/prepare/prepared_workload.hpp"
#include "supervisor/process/launch.hpp"

namespace heapsoak::cli {

// Gives a stored run its gate, after the reruns that it needs, and stores that. A stop signal leaves it
// without.
void close_gate(RunRecord& stored, gate::Gate gate, const fs::path& folder, const Launcher& launcher,
                const PreparedWorkloads& prepared, bool reruns_for_time);

}  // namespace heapsoak::cli
