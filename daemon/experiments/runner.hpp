#pragma once

#include "analysis/tune/work.hpp"
#include "record/tuning.hpp"
#include "supervisor/prepare/prepared_workload.hpp"
#include "supervisor/process/output_log.hpp"
#include "supervisor/process/worker_process.hpp"

// Every experiment gets its fresh processes from a Runner, and weighs their figures with analysis/paired.hpp.
namespace heapsoak::experiments {

// A request to stop has ended a process, or came before it. The runner runs nothing after that.
struct Interruption {};

// Looks at a trial from outside. It is given the worker, or the process from which a command descends.
struct TrialObserver {
  std::function<void(pid_t)> look;  // many times a second
  // Once the work is over, and before anything is torn down. Not if it has ended by itself.
  std::function<void(pid_t)> last_look;
};

struct TrialOrder {
  const WorkloadPlan& workload;
  const tune::Candidate& candidate;
  const tune::Work& work;
  std::int64_t length = 0;
  Duration longest{};  // a trial that has not done its work by then is ended, and has failed
  TrialTerms terms;
  const TrialObserver* observer = nullptr;
};

// Runs one process at a time, on a loop of its own. Whatever waits throws an Interruption at a request to
// stop, and nothing else may wait for `requests` meanwhile.
class Runner {
 public:
  Runner(Launcher launcher, const PreparedWorkloads& prepared, const JobRequests& requests, fs::path folder);

  const Launcher& launcher() const { return launcher_; }
  const PreparedWorkload& prepared(const WorkloadPlan& workload) const {
    return *prepared_.at(workload.name);
  }
  const fs::path& folder() const { return folder_; }  // the run's
  fs::path log_folder() const { return folder_ / "logs"; }
  Launch launch(const WorkloadPlan& workload, const AllocatorPlan& allocator, Role role = Role::timed) const {
    return launcher_.launch(prepared(workload).order_for(allocator, role));
  }

  // A fresh process from its start to its end, timed and not counted.
  tune::Trial run(const TrialOrder& order);
  // Of the latest trial.
  const ProcessState& last_state() const { return state_; }

  // Until `resume` is called, by something on the loop.
  void wait();
  Callback resume() {
    return [this] { loop_.stop(); };
  }
  EventLoop& loop() { return loop_; }

 private:
  Launcher launcher_;
  const PreparedWorkloads& prepared_;
  const JobRequests& requests_;
  fs::path folder_;
  EventLoop loop_;
  ProcessState state_;
  Callback wind_down_;  // of a trial at work, which gets its time to stop
};

// For an experiment that gives out the turns itself. Each request waits until it is done.
class FreshProcess {
 public:
  // Gives a process that is ready, or has ended. It keeps `state` current, and writes its output to `log`.
  // `while_starting` is called before anything is waited for.
  FreshProcess(Runner& runner, const Launch& launch, ProcessState& state, OutputLog& log,
               WorkerEvents events = {}, Duration origin = monotonic_now(),
               const std::function<void(WorkerProcess&)>& while_starting = {});

  // Nothing if the process has ended.
  std::optional<protocol::TurnDone> take_turn(const protocol::Command& turn);
  void finish();
  WorkerProcess& worker() { return process_; }

 private:
  WorkerEvents with_own_events(WorkerEvents events, OutputLog& log);

  Runner& runner_;
  std::optional<protocol::TurnDone> done_;
  WorkerProcess process_;
};

}  // namespace heapsoak::experiments
