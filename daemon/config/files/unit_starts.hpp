#pragma once

#include <map>
#include <set>
#include <vector>

#include "base/files.hpp"

namespace heapsoak {

// Counts how often the cgroup of a unit is made. A unit that fails at each start is too brief to be found.
class UnitStarts {
 public:
  void follow(const fs::path& parent);
  // The cgroups that have been made again and again since they were last among `running`.
  std::vector<fs::path> never_seen(const std::set<fs::path>& running);

 private:
  Descriptor events_;
  std::map<int, fs::path> parents_;
  std::map<fs::path, int> starts_;
};

}  // namespace heapsoak
