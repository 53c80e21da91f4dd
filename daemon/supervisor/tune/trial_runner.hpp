#pragma once

#include "analysis/tune/work.hpp"
#include "record/tuning.hpp"
#include "supervisor/prepare/preflight.hpp"
#include "supervisor/process/output_log.hpp"

namespace heapsoak::tune {

// A request to stop has ended a trial, or came before it.
struct Interruption {};

// Runs one workload's trials, one at a time, each in a fresh process that is timed and not counted.
class TrialRunner {
 public:
  // It has a loop of its own, and must be the only one to wait for `requests` while it runs anything.
  TrialRunner(const Launcher& launcher, const PreparedWorkload& prepared, const JobRequests& requests,
              fs::path log_folder);

  const WorkloadPlan& workload() const { return prepared_.workload(); }

  // A trial that has not done its work after `longest` is ended, and has failed. Throws an Interruption.
  Trial run(const Candidate& candidate, const Work& work, std::int64_t length, Duration longest,
            TrialTerms terms = {});
  // Of the latest trial.
  const ProcessState& last_state() const { return state_; }

  SettingsListing list_settings(const AllocatorPlan& allocator);

 private:
  const Launcher& launcher_;
  const PreparedWorkload& prepared_;
  const JobRequests& requests_;
  fs::path log_folder_;
  EventLoop loop_;
  ProcessState state_;
  Callback on_stop_;
};

}  // namespace heapsoak::tune
