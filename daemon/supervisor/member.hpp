#pragma once

#include "supervisor/output_log.hpp"
#include "supervisor/twin_sites.hpp"
#include "supervisor/young_copy.hpp"

namespace heapsoak {

// One of a workload's long-lived processes, a timed cell or the twin, and the keeper of its record.
class Member {
 public:
  // `changed` is called when the process has told something new.
  Member(SoakContext& context, const WorkloadPlan& workload, const AllocatorPlan& allocator,
         ProcessRecord& record, int inputs, Callback changed);

  void start(const Callback& ready);
  // Forgets a process that has ended, so that the next generation can start.
  void renew();
  void take_turn(const protocol::Command& turn, const Callback& done);
  // Times a young copy, and records it beside this process's latest turn or, if it runs free, beside
  // its calls of the same moment.
  void compare_with_young(std::int64_t calls, const Callback& done);
  void halt_turn();
  // Halts the young copy too.
  void halt_all();
  void when_idle(const Callback& done);
  void finish(const Callback& done);
  void kill();
  void refresh();

  bool started() const { return process_.has_value(); }
  bool was_renewed() const { return was_renewed_; }
  bool alive() const { return started() && !process_->ended(); }
  bool busy() const { return alive() && process_->busy(); }
  bool comparing() const { return comparing_; }
  bool is_twin() const { return record_.role == Role::twin; }

  // As of the end of its last turn:
  std::int64_t calls() const { return last_turn_.reading.calls; }
  std::int64_t reached_call() const { return last_turn_.reached_call; }
  double calls_per_running_second() const { return calls_per_running_second_; }

  Duration comparing_time() const { return comparing_time_; }
  ProcessRecord& record() { return record_; }
  // Its counts at the ends of its last few turns, oldest first.
  const std::deque<Counts>& recent_counts() const { return recent_counts_; }

 private:
  void on_sample(const Sample& sample);
  void on_turn_done(const protocol::TurnDone& done);
  void on_ended();
  void look_for_sites(std::int64_t calls);

  SoakContext& context_;
  const WorkloadPlan& workload_;
  const AllocatorPlan& allocator_;
  ProcessRecord& record_;
  int inputs_;
  Callback changed_;
  OutputLog log_;
  std::optional<WorkerProcess> process_;
  bool was_renewed_ = false;
  std::unique_ptr<TwinSites> sites_;
  protocol::TurnDone last_turn_;
  double calls_per_running_second_ = 0;
  std::deque<Counts> recent_counts_;

  std::optional<YoungCopy> young_;
  bool comparing_ = false;
  std::vector<Callback> comparison_waiters_;
  std::int64_t young_generation_ = 0;
  Duration comparing_time_{};
  Histogram latency_before_;  // of the calls that are compared
};

}  // namespace heapsoak
