#pragma once

#include <map>

#include "base/descendants.hpp"
#include "record/program_state.hpp"

namespace heapsoak {

// A process that lives this long is a worker, and no helper such as grep.
inline constexpr Duration shortest_life_of_worker = std::chrono::milliseconds(500);

// An error or a kill. A signal with which a process is told to stop is none, as itself or as a shell tells
// it.
bool is_failed_exit(int wait_status);

// Tallies how the workers of each program end. Times count from any origin.
class WorkerEnds {
 public:
  void see_alive(pid_t pid, const std::string& name, bool is_fork, Duration age, Duration now);
  void note_status(pid_t pid, int wait_status);
  void note_gone(pid_t pid, Duration now);
  // One whose status nobody has told for a while has ended well.
  void tend(Duration now, std::int64_t age_ms);

  // Empty if it has not been seen.
  std::string name_of(pid_t pid) const { return lives_.contains(pid) ? lives_.at(pid).name : ""; }
  // Of those that have had a failure.
  std::vector<WorkerExits> tallies() const;

 private:
  struct Life {
    std::string name;
    bool is_fork = false;  // of its parent's program, and so no stage of a pipeline
    Duration age{};
    Duration seen_at{};
    std::optional<Duration> gone_at;
    std::optional<int> wait_status;
  };

  void count(const Life& life, std::int64_t age_ms);

  std::map<pid_t, Life> lives_;
  std::map<std::string, WorkerExits> tallies_;
};

}  // namespace heapsoak
