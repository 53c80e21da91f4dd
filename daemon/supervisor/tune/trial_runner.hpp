#pragma once

#include "analysis/tune/work.hpp"
#include "record/tuning.hpp"
#include "supervisor/prepare/preflight.hpp"
#include "supervisor/process/output_log.hpp"

namespace heapsoak::tune {

// A request to stop has ended a trial, or came before it.
struct Interruption {};

// Looks at a trial from outside. It is given the worker, or the watcher from which a command descends.
struct TrialObserver {
  std::function<void(pid_t)> look;  // many times a second
  // Once the work is over, and before anything is torn down. Not if it has ended by itself.
  std::function<void(pid_t)> last_look;
};

// Runs one workload's trials, one at a time, each in a fresh process that is timed and not counted.
class TrialRunner {
 public:
  // It has a loop of its own, and must be the only one to wait for `requests` while it runs anything.
  TrialRunner(const Launcher& launcher, const PreparedWorkload& prepared, const JobRequests& requests,
              fs::path log_folder);

  const WorkloadPlan& workload() const { return prepared_.workload(); }
  const Launcher& launcher() const { return launcher_; }
  const fs::path& log_folder() const { return log_folder_; }
  // What it would start under that allocator.
  Launch launch_on(const AllocatorPlan& allocator) const {
    return launcher_.launch(prepared_.order_for(allocator, Role::timed));
  }

  // A trial that has not done its work after `longest` is ended, and has failed. Throws an Interruption.
  Trial run(const Candidate& candidate, const Work& work, std::int64_t length, Duration longest,
            TrialTerms terms = {}, const TrialObserver* observer = nullptr);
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
