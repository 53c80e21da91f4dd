#pragma once

#include "supervisor/process/worker_process.hpp"
#include "supervisor/soak_context.hpp"

namespace heapsoak {

// A fresh process of a cell. It warms up, times a fixed stretch of calls and ends. The stretch is the
// same every time, so its time changes only with the machine.
class YoungCopy {
 public:
  // Warm-up and the stretch are `calls` each. `measuring` is called between them, and `done` at the end.
  YoungCopy(SoakContext& context, const Launch& launch, std::int64_t calls, Callback measuring,
            Callback done);

  // Empty if it was not completed.
  const Histogram& stretch() const { return stretch_; }
  const std::optional<ProcessEnd>& end() const { return state_.end; }
  void halt();
  void kill() { process_.kill(EndKind::stopped, "was stopped"); }

 private:
  void warm_up();
  void measure();
  void conclude();

  std::int64_t calls_;
  Callback measuring_;
  Callback done_;
  bool halted_ = false;
  Histogram warm_up_latency_;
  Histogram stretch_;
  ProcessState state_;
  WorkerProcess process_;
};

}  // namespace heapsoak
