#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

namespace heapsoak {

// A thread that waits, with no timeout, for one of glibc's mutexes.
struct LockWait {
  pid_t thread = 0;  // these two are the ids that the process itself knows
  pid_t owner = 0;
  std::uintptr_t mutex = 0;
  pid_t process = 0;
  std::int64_t wakings = 0;  // how often it has been put to sleep so far

  bool operator==(const LockWait&) const = default;
};

// Those of which each waits for the next. Empty if there are none.
std::vector<LockWait> cycle_among(const std::vector<LockWait>& waits);

// It only reads, so the threads are not seen at one moment. Two equal cycles prove a deadlock.
std::vector<LockWait> lock_waits_in(pid_t process);

}  // namespace heapsoak
