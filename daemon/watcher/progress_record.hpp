#pragma once

#include <functional>

#include "watcher/connections.hpp"

namespace heapsoak {

// Says from looks at a program and its load whether the work has stopped. Times count from the load's first
// start.
class ProgressRecord {
 public:
  static constexpr Duration interval = std::chrono::milliseconds(250);

  struct Look {
    Duration time{};
    Duration cpu{};  // of the program's present processes
    std::int64_t allocations = 0;
  };

  // `load_silence` is asked only if the program is not plainly busy. It gives nothing if the load has moved
  // on.
  void add(const Look& look, const std::function<std::optional<Silence>()>& load_silence);

  Duration last_look() const { return last_.time; }
  // The present pause, if it is far longer than any that has ended. Otherwise 0.
  Duration stall() const;
  // How long the load has waited for an answer, with the program doing next to nothing.
  Duration unanswered() const { return last_.time - last_answered_; }

 private:
  Look last_;
  Duration last_progress_{};
  Duration last_answered_{};
  Duration longest_pause_{};
};

}  // namespace heapsoak
