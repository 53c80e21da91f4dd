#pragma once

#include "supervisor/cells/host_watcher.hpp"
#include "supervisor/cells/slowdown_tester.hpp"
#include "supervisor/cells/twin_sites.hpp"
#include "supervisor/cells/young_copy.hpp"
#include "supervisor/prepare/prepared_workload.hpp"
#include "supervisor/process/output_log.hpp"

namespace heapsoak {

// One of a workload's long-lived processes, a timed cell or the twin, and the keeper of its record.
class CellProcess {
 public:
  // `changed` is called when the process has told something new.
  CellProcess(SoakContext& context, const PreparedWorkload& prepared, AllocatorPlan allocator,
              ProcessRecord& record, Callback changed);

  // A host's service takes no turns, and so is never ready for one.
  void start(const Callback& ready);
  // If the workload has a new build, the next turn swaps it in.
  void notice_build();
  void take_turn(protocol::Command turn, const Callback& done);
  // Times a young copy, and records it beside this process's latest turn or, if it runs free, beside
  // its calls of the same moment.
  void compare_with_young(std::int64_t calls, const Callback& done);
  // Once it is idle for good. The further calls that this takes are in no figure.
  void test_slowdown(std::int64_t calls, const SlowdownSuspicion& suspicion, const Callback& done);
  void halt_turn();
  // Halts the young copy too.
  void halt_all();
  void give_up_start();
  void when_idle(const Callback& done);
  void finish(const Callback& done);
  // Ends the process for good. After `at_rest`, no callback that it was given is still to come.
  void dismiss(const Callback& at_rest);
  // Kills it unless it has ended within seconds or, if it is a command, within its time to stop.
  void limit_time_to_end();
  void kill();
  void refresh();
  // From the plan, which may have been reloaded.
  void apply_limits();

  // It may take long.
  HeapProfile heap_profile() const;

  bool started() const { return worker_ || seat_; }
  bool dismissed() const { return dismissed_; }
  bool alive() const { return (worker_ ? !worker_->ended() : seat_ && !record_.state.end) && !dismissed_; }
  bool busy() const { return alive() && worker_ && worker_->busy(); }
  bool comparing() const { return comparing_; }
  bool is_twin() const { return record_.role == Role::twin; }
  std::optional<RunawayBrake::Subject> brake_subject() const {
    return worker_ ? worker_->brake_subject() : std::nullopt;
  }

  // As of the end of its last turn:
  std::int64_t calls() const { return last_turn_.reading.age; }
  std::int64_t reached_call() const { return last_turn_.reached_call; }
  double calls_per_running_second() const { return calls_per_running_second_; }

  Duration comparing_time() const { return comparing_time_; }
  ProcessRecord& record() { return record_; }
  // Its counts at the ends of its last few turns, oldest first.
  const std::deque<Counts>& recent_counts() const { return recent_counts_; }

 private:
  void on_sample(const Sample& sample);
  void on_group_sample(const protocol::GroupSample& group);
  void on_turn_done(const protocol::TurnDone& done);
  void on_reloaded(const protocol::Reloaded& outcome, const std::string& problem);
  void on_ended();
  void note_young_end();
  void tell(void (*say)(std::string_view), const std::string& news) const;
  void look_for_sites(std::int64_t calls);

  SoakContext& context_;
  const PreparedWorkload& prepared_;
  const WorkloadPlan& workload_;
  AllocatorPlan allocator_;
  ProcessRecord& record_;
  Callback changed_;
  std::optional<OutputLog> log_;
  std::optional<WorkerProcess> worker_;
  std::optional<HostWatcher::Seat> seat_;  // in place of that
  bool dismissed_ = false;
  bool finishing_ = false;
  Timer end_limit_;
  std::uint64_t build_asked_for_ = 0;
  bool reload_is_due_ = false;
  bool period_is_due_ = false;
  std::unique_ptr<TwinSites> sites_;
  protocol::TurnDone last_turn_;
  double calls_per_running_second_ = 0;
  std::deque<Counts> recent_counts_;

  std::optional<YoungCopy> young_;
  std::unique_ptr<SlowdownTester> tester_;  // it is large, and few cells need one
  bool comparing_ = false;
  std::vector<Callback> comparison_waiters_;
  std::int64_t young_generation_ = 0;
  Duration comparing_time_{};
  Histogram latency_before_;  // of the calls that are compared
};

}  // namespace heapsoak
