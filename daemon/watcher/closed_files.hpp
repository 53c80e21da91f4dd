#pragma once

#include <set>

#include "inspect/census.hpp"
#include "probe/activity.hpp"

namespace heapsoak {

// The files that a program has written to a tmpfs. They are memory for as long as they exist. Of many it
// follows an even sample.
class ClosedFiles {
 public:
  // One that it does not need to follow is ignored.
  void note(pid_t process, const probe::WrittenFiles::Entry& written);
  // Call it after the processes have been added, whose open and mapped files are in the census already.
  void add_to(Census& census);

 private:
  bool is_sampled(const std::string& path) const { return std::hash<std::string>()(path) % weight_ == 0; }

  std::set<std::string> paths_;
  std::size_t weight_ = 1;  // how many files each stands for
};

}  // namespace heapsoak
