#pragma once

#include "analysis/time/slowdown_signs.hpp"
#include "supervisor/cells/young_copy.hpp"

namespace heapsoak {

// Has an aged process and fresh copies of it take turns, until a suspected slowdown is proved or refuted, or
// the time for that is up.
class SlowdownTester {
 public:
  // `calls` is the length of a young copy's stretch. `done` may destroy this.
  SlowdownTester(SoakContext& context, WorkerProcess& aged, Launch young, std::int64_t calls,
                 const SlowdownSuspicion& suspicion, Callback done);

  const std::vector<double>& ratios() const { return ratios_; }
  void kill();

 private:
  void begin_pair();
  void after_young();
  void take_aged_turn(const Callback& done);
  void begin_measuring();
  void end_pair();

  SoakContext& context_;
  WorkerProcess& aged_;
  Launch launch_;
  std::int64_t calls_;
  SlowdownSuspicion suspicion_;
  Callback done_;
  // A paced process that had waited would make up for it in a burst, so it runs on beside the young ones.
  bool runs_beside_;

  Duration began_ = context_.elapsed();
  Duration pair_began_{};
  int pairs_ = 0;
  std::optional<YoungCopy> young_;
  Timer turn_limit_;
  Histogram latency_before_;
  std::vector<double> ratios_;
};

}  // namespace heapsoak
