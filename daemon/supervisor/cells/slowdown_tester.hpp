#pragma once

#include "analysis/time/slowdown_signs.hpp"
#include "supervisor/cells/turn_timer.hpp"
#include "supervisor/cells/young_copy.hpp"

namespace heapsoak {

// Has an aged process and copies of it take turns, until a suspected slowdown is proved or refuted, or the
// time for that is up. The copies are young at first. If that does not refute it, they are warmed up.
class SlowdownTester {
 public:
  // Stretches are a multiple of `calls`, the length of a young copy's. `done` may destroy this.
  SlowdownTester(SoakContext& context, WorkerProcess& aged, Launch young, std::int64_t calls,
                 const SlowdownSuspicion& suspicion, Callback done);

  const std::vector<double>& ratios_to_young() const { return to_young_; }
  const std::vector<double>& ratios_to_warm() const { return to_warm_; }
  void kill();

 private:
  bool wants_pair(paired::Answer so_far);
  Duration turn_limit() const;
  std::int64_t stretches_to_warm_up() const;
  void begin_young_pair();
  void add_ratio(const Histogram& aged, const Histogram& copy, std::vector<double>& ratios) const;
  void end_young_pair(const Histogram& aged);
  void begin_warm_pair();
  void warm_up_copy();
  void time_warm_pair();
  void conclude();

  SoakContext& context_;
  WorkerProcess& aged_;
  Launch launch_;
  std::int64_t warming_calls_;
  std::int64_t calls_;
  SlowdownSuspicion suspicion_;
  Callback done_;
  // A paced process that had waited would make up for it in a burst, so it runs on beside the young ones.
  bool runs_beside_;

  Duration longest_part_;
  Duration part_began_ = context_.elapsed();
  Duration pair_began_{};
  int pairs_ = 0;
  std::optional<YoungCopy> young_;
  ProcessState warm_state_;
  std::optional<WorkerProcess> warm_;
  Timer young_limit_;
  TurnTimer turns_;
  Histogram latency_before_;
  std::vector<double> to_young_;
  std::vector<double> to_warm_;
};

}  // namespace heapsoak
