#pragma once

#include <string>

namespace heapsoak {

// What a git tree was at.
struct Commit {
  std::string id;
  bool is_dirty = false;  // a tracked file differs from it
};

inline std::string short_id(const std::string& id) { return id.substr(0, 10); }

}  // namespace heapsoak
