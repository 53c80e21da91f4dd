#pragma once

#include "supervisor/process/worker_process.hpp"

// Timings in short-lived workers, so that a mistake is an Error before anything is soaked with it.
namespace heapsoak {

// For the message about a process that could not start, with its last output.
std::string describe(const ProcessEnd& end);

struct TrialOutcome {
  std::optional<ProcessEnd> failure;
  std::string allocator_version;
  std::string output;
  std::vector<fs::path> libraries;  // that were loaded from files
};

struct Trial {
  Launch launch;
  std::function<void(const TrialOutcome&)> take;  // throws an Error if it is not acceptable
};

// Runs trials one after another, beside whatever else the loop does. What they throw leaves the loop.
class TrialRun {
 public:
  TrialRun(EventLoop& loop, std::vector<Trial> trials, Callback done);

 private:
  void begin_next();

  EventLoop& loop_;
  std::vector<Trial> trials_;
  Callback done_;
  std::size_t next_ = 0;
  ProcessState state_;
  std::optional<WorkerProcess> process_;
};

// What a workload's trial does not accept.
enum class Strictness { refusal, any_failure };

// Proves that the allocator serves malloc, fills in its version, and adds warnings about its settings.
Trial trial_of(const Launcher& launcher, AllocatorPlan& allocator, std::vector<std::string>& warnings);

// Set the module up on glibc, or each Wasm build in Node, whose version they fill in.
std::vector<Trial> trials_of(const Launcher& launcher, WorkloadPlan& workload, Strictness strictness);

// Runs the loop until every allocator and workload has been tried.
void try_all(EventLoop& loop, const Launcher& launcher, Plan& plan, Strictness strictness,
             std::vector<std::string>& warnings);

}  // namespace heapsoak
