#pragma once

#include <set>

#include "inspect/census.hpp"
#include "probe/activity.hpp"

namespace heapsoak {

// The files that a program has written to a tmpfs. They are memory for as long as they exist. Of many it
// follows an even sample.
class ClosedFiles {
 public:
  // `root` opens that of the processes' container, or is empty.
  explicit ClosedFiles(fs::path root = {}) : root_(std::move(root)) {}

  // One that it does not need to follow is ignored.
  void note(pid_t process, const probe::WrittenFiles::Entry& written);
  // Call it after the processes have been added, whose open and mapped files are in the census already.
  void add_to(Census& census);

 private:
  fs::path within_root(const fs::path& path) const {
    return root_.empty() ? path : root_ / path.relative_path();
  }
  bool is_sampled(const std::string& path) const { return std::hash<std::string>()(path) % weight_ == 0; }

  fs::path root_;
  std::set<std::string> paths_;
  std::size_t weight_ = 1;  // how many files each stands for
};

}  // namespace heapsoak
