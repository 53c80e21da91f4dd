#pragma once

#include <span>

#include "base/descendants.hpp"
#include "base/files.hpp"
#include "base/sample.hpp"

namespace heapsoak {

// From outside, the files that a process has closed on a tmpfs show only in what its cgroup is charged for.
class CgroupFiles {
 public:
  // It adds nothing unless these processes have their cgroup to themselves, as in a unit or a container.
  explicit CgroupFiles(std::span<const ProcessStat> members);

  // Adds what is charged beyond all the shared memory that the sample knows of.
  void add_to(Sample& sample) const;

 private:
  fs::path statistics_;
};

}  // namespace heapsoak
