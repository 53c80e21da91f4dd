#pragma once

#include "base/protocol.hpp"
#include "inspect/frozen_process.hpp"
#include "record/watch_order.hpp"
#include "sites/live_sites.hpp"
#include "watcher/deadlock_watch.hpp"
#include "watcher/load.hpp"
#include "watcher/load_reach.hpp"
#include "watcher/load_shares.hpp"
#include "watcher/process_tree.hpp"
#include "watcher/progress_record.hpp"
#include "watcher/ready_check.hpp"
#include "watcher/subject.hpp"

namespace heapsoak {

// What a program finds around it.
struct Surroundings {
  int port = 0;  // that stands for {port}
  std::vector<int> free_ports;
  const container::Container* container = nullptr;
  std::function<std::vector<ProcessStat>()> neighbours;
};

// A running program with its load: its life from start to end, and its figures.
class WatchedProgram : public Subject {
 public:
  // The order has its placeholders filled in. Throws an Error if it cannot be started.
  WatchedProgram(WatchOrder order, ClockKind clock, Surroundings surroundings);

  std::vector<int> descriptors() const override;
  Duration patience() const override { return std::chrono::milliseconds(20); }
  void tend() override;
  // Ends the load, and then asks the program to stop. Whatever is left is killed when this is destroyed.
  bool stop() override;

  // Its figures end here.
  void abandon() {
    if (!end_) end_with({});
  }

  bool is_ready() const override { return ready_at_.has_value(); }
  bool has_processes() const { return !process_.last_status(); }
  const std::optional<ProcessEnd>& end() const override { return end_; }
  std::int64_t age_ms() const override;
  void set_memory_limit(std::uint64_t bytes) override { order_.memory_limit = bytes; }

  std::optional<Sample> sample(Depth depth) override;
  std::vector<protocol::GroupSample> group_samples(const Sample& whole) override {
    return tree_.group_samples(whole);
  }
  protocol::TurnDone reading() override;
  TreeCounts* counts() override { return &tree_.counts(); }
  WatchNews news(bool is_last) override;

  // For a Driver. The order has its placeholders filled in.
  const WatchOrder& order() const { return order_; }
  const Surroundings& surroundings() const { return surroundings_; }
  ProcessTree& tree() { return tree_; }

 private:
  void check_readiness();
  void check_end();
  std::optional<ProcessEnd> excuse_for(int first_status);
  void check_workers();
  void check_memory_limit();
  void check_progress();
  void check_reach();
  void tend_load();
  LoadShares::Look look_for_shares();
  void tend_trial();
  void keep_paused();
  Duration cpu_time() const { return tree_.cpu_time() + process_.cpu_time(); }
  void note_how_it_stopped();
  bool can_afford_measure() const { return monotonic_now() >= next_affordable_measure_; }
  // One that was just made for the memory limit. Those could otherwise use up all the time that there is.
  bool has_fresh_measure() const;
  void measure(Depth depth = Depth::in_full);
  void end_with(ProcessEnd end);
  bool is_counted() const;
  bool is_idle() const;
  std::optional<Sample> read_memory(Depth depth);
  protocol::TurnDone read_figures(const Sample& memory);

  WatchOrder order_;
  Surroundings surroundings_;
  ProbeListener listener_;
  std::optional<ReadyCheck> ready_check_;
  KeptProcess process_;
  ProcessTree tree_;
  std::optional<Load> load_;
  LiveSites sites_;
  std::int64_t next_heap_note_ms_ = 0;

  Duration started_at_ = monotonic_now();
  std::optional<Duration> ready_at_;
  std::optional<ProcessEnd> end_;
  std::optional<protocol::TurnDone> last_reading_;  // once it has ended
  bool is_daemon_ = false;
  std::int64_t checked_crashes_ = 0;
  std::vector<std::string> notes_;
  ProgressRecord progress_;
  LoadReach reach_{order_.command, surroundings_.port};
  std::optional<LoadShares> shares_;
  DeadlockWatch deadlocks_;
  TreeCounts::Served served_when_ready_;
  Figure bytes_left_at_exit_;
  std::optional<Stopping> stopping_;
  std::string stop_fault_;

  struct WorkTime {
    Duration wall;
    Duration cpu;
  };
  std::optional<WorkTime> work_;
  Duration cpu_time_when_ready_{};
  enum class Pausable { program, load, nothing };
  Pausable pausable_ = Pausable::program;
  std::optional<Freeze> pause_;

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
