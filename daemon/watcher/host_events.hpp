#pragma once

#include <map>

#include "base/descendants.hpp"

namespace heapsoak {

// What would cost too much if each service looked for it on the whole host.
class HostEvents {
 public:
  static HostEvents& of_this_system();

  // Call it about once a second.
  void note_kills();
  // For want of memory, and so lately that the victim may only just have died. Each is claimed once.
  bool claim_recent_kill();
  // They are in no cgroup's list. It may be some seconds old.
  std::vector<ProcessStat> zombies_of(pid_t parent);

 private:
  std::optional<std::int64_t> kills_;
  std::int64_t unclaimed_ = 0;
  Duration last_kill_{};
  std::map<pid_t, std::vector<ProcessStat>> zombies_;
  Duration next_search_{};
};

// The count of kills for want of memory in /proc/vmstat, or in a cgroup's file of either version.
std::optional<std::int64_t> memory_kills_in(const std::string& text);

}  // namespace heapsoak
