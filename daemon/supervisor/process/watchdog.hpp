#pragma once

#include "supervisor/process/page_view.hpp"

namespace heapsoak {

// Setting up and tearing down may take this long even where a call may not.
inline constexpr Duration least_set_up_timeout = std::chrono::seconds(10);

// Tells from looks at a worker's page whether it has stopped making progress.
class Watchdog {
 public:
  Watchdog(const PageView& page, Duration call_timeout);

  // How long to wait before the next look. It is shorter the nearer the process is to its memory limit.
  Duration interval(bool busy, std::int64_t bytes_to_limit) const;

  // `waited` is the time since the last look. Gives the call that has passed the timeout, if one has.
  std::optional<std::int64_t> find_stuck_call(Duration waited);

  // True if the worker has owed an answer for too long while making no call.
  bool is_silent(Duration waited, bool owes_answer);
  void heard_from_worker() { silence_ = {}; }

  Duration call_timeout() const { return call_timeout_; }
  void set_call_timeout(Duration timeout) { call_timeout_ = timeout; }
  Duration set_up_timeout() const { return std::max(call_timeout_, least_set_up_timeout); }

 private:
  struct ThreadWatch {
    std::uint64_t calls = 0;
    std::optional<Duration> stuck_for;
  };

  const PageView& page_;
  Duration call_timeout_;
  std::vector<ThreadWatch> threads_;
  Duration silence_{};
};

}  // namespace heapsoak
