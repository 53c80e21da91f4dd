#pragma once

#include <vector>

#include "base/files.hpp"

namespace heapsoak {

// Makes each run the baseline of its cells, and gives their folders. Throws, with none accepted, if one
// cannot be.
std::vector<fs::path> accept_runs(const std::vector<std::string>& paths);

// Deletes all but the latest `keep` runs and the baselines. Gives how many were removed, and how many are
// left.
std::pair<std::size_t, std::size_t> prune_history(const fs::path& folder, std::uint64_t keep);

}  // namespace heapsoak
