#pragma once

#include "jobs/baselines.hpp"
#include "jobs/job.hpp"
#include "supervisor/soak.hpp"

namespace heapsoak {

// Follows a soak, as a listener for metrics or a display of progress does.
class SoakObserver {
 public:
  virtual ~SoakObserver() = default;
  // Before anything has been run or created. It may throw an Error.
  virtual void planned(EventLoop&, const Plan&) {}
  virtual void started(Soak&, const RunRecord&) {}
  virtual void each_second() {}
  virtual void requested(Request) {}
  virtual void reloaded() {}
  // However the soak ends. What the observer was given is then no longer valid.
  virtual void ended() {}
};

struct SoakOptions : JobOptions {
  BaselineRequest baseline;
  bool reruns_for_time = true;
  bool keeps_build = true;
  // For a daemon that is asked to reload. It must leave the modules unread.
  std::function<Plan()> read_plan_again;
  std::vector<SoakObserver*> observers;
};

// Soaks the plan, and holds it against its baselines. Throws an Error if it cannot run.
JobOutcome run_soak(const Plan& plan, const SoakOptions& options, const JobRequests& requests);

}  // namespace heapsoak
