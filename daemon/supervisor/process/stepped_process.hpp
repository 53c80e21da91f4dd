#pragma once

#include "supervisor/process/output_log.hpp"
#include "supervisor/process/worker_process.hpp"

namespace heapsoak::compare {

// A worker whose every request runs the loop until it is done, for work in which one process runs at a time.
// What a handler on the loop throws comes out of the request, and the loop must then not be run again.
class SteppedProcess {
 public:
  // Gives a process that is ready, or has ended. It keeps `state` current, and writes its output to `log`.
  SteppedProcess(EventLoop& loop, const Launch& launch, ProcessState& state, Duration origin, OutputLog& log,
                 WorkerEvents events = {});

  // Nothing if the process has ended.
  std::optional<protocol::TurnDone> take_turn(const protocol::Command& turn);
  void finish();

 private:
  WorkerEvents with_own_events(WorkerEvents events, OutputLog& log);

  EventLoop& loop_;
  std::optional<protocol::TurnDone> done_;
  WorkerProcess process_;
};

}  // namespace heapsoak::compare
