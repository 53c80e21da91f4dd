#pragma once

#include "base/protocol.hpp"
#include "record/watch_order.hpp"
#include "sites/live_sites.hpp"
#include "watcher/load.hpp"
#include "watcher/process_tree.hpp"
#include "watcher/progress_record.hpp"
#include "watcher/ready_check.hpp"

namespace heapsoak {

// A running program with its load: its life from start to end, and its figures.
class WatchedProgram {
 public:
  // Throws an Error if it cannot be started.
  WatchedProgram(WatchOrder order, ClockKind clock);

  // `tend` is due when one of these is readable, and every few hundredths of a second.
  std::vector<int> descriptors() const;
  void tend();
  // Ends the load, and then asks the program to stop. Call it beside `tend` until it gives true. Whatever is
  // left is killed when this is destroyed.
  bool stop();

  bool is_ready() const { return ready_at_.has_value(); }
  bool has_processes() const { return !process_.last_status(); }
  const std::optional<ProcessEnd>& end() const { return end_; }
  // Since it was ready.
  std::int64_t age_ms() const;

  void set_memory_limit(std::uint64_t bytes) { order_.memory_limit = bytes; }

  // What takes long to read is left out while that would take too large a share of the time.
  enum class Depth { as_affordable, in_full };
  // Nothing if it has ended, or if even the rest is too dear just now.
  std::optional<Sample> sample(Depth depth);
  // Its counts now, with its memory as last read.
  protocol::TurnDone reading();
  TreeCounts& counts() { return tree_.counts(); }
  // Naming sites takes time, so they are renewed only now and then, unless `is_last`.
  WatchNews news(bool is_last);

 private:
  void check_readiness();
  void check_end();
  void check_memory_limit();
  void check_progress();
  void tend_trial();
  Duration cpu_time() const { return tree_.cpu_time() + process_.cpu_time(); }
  void note_how_it_stopped();
  bool can_afford_measure() const { return monotonic_now() >= next_affordable_measure_; }
  // One that was just made for the memory limit. Those could otherwise use up all the time that there is.
  bool has_fresh_measure() const;
  void measure();
  void end_with(ProcessEnd end);
  bool is_counted() const;
  bool is_idle() const;
  std::optional<Sample> read_memory(Depth depth);
  protocol::TurnDone read_figures(const Sample& memory);

  WatchOrder order_;
  ProbeListener listener_;
  std::optional<ReadyCheck> ready_check_;
  KeptProcess process_;
  ProcessTree tree_;
  std::optional<Load> load_;
  LiveSites sites_;

  Duration started_at_ = monotonic_now();
  std::optional<Duration> ready_at_;
  std::optional<ProcessEnd> end_;
  std::optional<protocol::TurnDone> last_reading_;  // once it has ended
  bool is_daemon_ = false;
  std::vector<std::string> notes_;
  ProgressRecord progress_;
  Figure bytes_left_at_exit_;
  std::optional<Stopping> stopping_;
  std::string stop_fault_;

  struct WorkTime {
    Duration wall;
    Duration cpu;
  };
  std::optional<WorkTime> work_;
  Duration cpu_time_when_ready_{};
  bool is_paused_ = false;

  Duration next_affordable_measure_{};
  Duration next_cheap_look_{};
  HoldingsTracker holdings_;
  std::int64_t nameless_bytes_ = 0;  // of shared memory; they count toward the limit
  Duration last_measure_{};
  Duration last_measure_began_{};
  bool measure_is_sampled_ = true;
  Duration next_limit_check_{};
  Histogram latency_at_last_sample_;
  std::int64_t allocations_ = 0;
  std::int64_t last_allocation_ms_ = 0;
  Duration cpu_time_at_last_allocation_{};
};

}  // namespace heapsoak
