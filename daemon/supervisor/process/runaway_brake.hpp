#pragma once

#include <sys/types.h>

#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include "base/clock.hpp"

namespace heapsoak {

// Stands in for the event loop while that is busy with one long job, such as writing to a slow disk. It
// freezes a worker that passes its memory limit meanwhile, and the loop's next look ends it.
class RunawayBrake {
 public:
  struct Subject {
    pid_t pid = 0;
    int status = -1;  // its /proc/PID/status
    std::int64_t limit = 0;
    Duration rests_until{};  // on the monotonic clock
  };

  // No subject may be reaped while this lives.
  explicit RunawayBrake(std::vector<Subject> subjects);
  RunawayBrake(const RunawayBrake&) = delete;
  ~RunawayBrake();

 private:
  void watch();

  std::vector<Subject> subjects_;
  std::timed_mutex job_;
  std::thread thread_;
};

}  // namespace heapsoak
