#pragma once

#include <map>
#include <span>

#include "base/descendants.hpp"
#include "inspect/lock_cycle.hpp"
#include "record/program_state.hpp"

namespace heapsoak {

// Looks for threads that wait for each other, now and then.
class DeadlockWatch {
 public:
  // It does nothing unless a look is due.
  void look(std::span<const ProcessStat> processes, std::int64_t age_ms);
  const std::optional<LockCycle>& proved() const { return proved_; }

 private:
  struct Suspect {
    std::vector<LockWait> cycle;
    std::int64_t since_ms = 0;
  };

  std::map<pid_t, Suspect> suspects_;
  std::int64_t next_look_ms_ = 500;
  std::optional<LockCycle> proved_;
};

}  // namespace heapsoak
