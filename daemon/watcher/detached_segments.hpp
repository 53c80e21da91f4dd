#pragma once

#include <set>

#include "inspect/census.hpp"

namespace heapsoak {

// The System V segments that a program has made. They are memory until they are removed, though nothing maps
// them.
class DetachedSegments {
 public:
  void note_process(pid_t pid) { makers_.insert(pid); }
  // It takes in those of the processes that were noted since the last call but one.
  void add_to(Census& census);

 private:
  std::set<pid_t> makers_;
  std::set<pid_t> earlier_makers_;
  std::set<std::int64_t> own_;
};

}  // namespace heapsoak
