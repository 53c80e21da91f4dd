#pragma once

#include "base/clock.hpp"
#include "inspect/census.hpp"

namespace heapsoak {

// Counts what a worker holds of the system's, from outside, so that the worker itself allocates nothing for
// it.
class WorkerCensus {
 public:
  explicit WorkerCensus(std::size_t cells) : cells_(static_cast<std::int64_t>(cells)) {}

  // False while a look would take too large a share of the time.
  bool is_due() const { return monotonic_now() >= next_due_; }
  void look(pid_t pid, std::int64_t age);
  // Gives the sample the counts of the last look, unless an earlier sample has had them.
  void hand_to(Sample& sample);
  const Holdings& holdings() const { return tracker_.holdings(); }

 private:
  std::int64_t cells_;
  std::int64_t idle_factor_ = 1;  // so many times longer it waits, since nothing has changed
  std::array<Figure, resources.size()> last_counts_{};
  HoldingsTracker tracker_;
  Sample counts_;
  Duration next_due_{};
  std::size_t extent_of_stacks_ = 0;
  std::int64_t stack_bytes_ = 0;
  std::optional<std::int64_t> first_stack_bytes_;
};

}  // namespace heapsoak
