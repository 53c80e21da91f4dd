#pragma once

#include <vector>

#include "base/files.hpp"

namespace heapsoak {

struct KeptFile {
  std::string name;  // in the folder
  fs::path origin;
  std::uint64_t digest = 0;
};

// A run's own copy of some code, from which a later run can start it again.
struct KeptBuild {
  fs::path folder;              // inside the run's; empty if there was nothing to copy, or no room
  std::vector<KeptFile> files;  // the main one first, and then the libraries that it loads
  bool has_inputs = false;      // in the folder's `inputs`
};

}  // namespace heapsoak
