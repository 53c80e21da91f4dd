#pragma once

#include <map>

#include "probe/region.hpp"
#include "record/run_record.hpp"

namespace heapsoak {

// The processes of a program in which a block has passed between the cell's allocator and the program's own.
class Crossings {
 public:
  // Of a process that may have died. A region with no crossing takes back what an earlier one has shown.
  void note(pid_t pid, const probe::Region& region);

  // The end of a cell whose failures all follow a crossing. `crashed` holds every process that has died of a
  // crash signal, and `failed` is the first process if it has ended badly in any way, or else 0.
  std::optional<ProcessEnd> excuse(const std::vector<pid_t>& crashed, pid_t failed) const;

 private:
  struct Seen {
    probe::Crossing::Way way;
    bool is_under_way;
  };

  std::map<pid_t, Seen> seen_;
};

}  // namespace heapsoak
