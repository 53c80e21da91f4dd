#pragma once

#include "supervisor/serve/service_follower.hpp"

namespace heapsoak {

// One run of a plan, from the first process to the last.
class Soak {
 public:
  Soak(SoakContext& context, PreparedWorkloads prepared);

  // Runs the loop until every process has ended. `each_second` is for showing progress.
  void run(const Callback& each_second);

  // Winds down within seconds, or within the time that a command has to stop. A second request kills what is
  // left at once.
  void interrupt();

  // True once every process that does not have to wait for a core has started.
  bool ready();
  // Takes the figures that move with every call.
  void refresh();
  // As of the last `refresh`.
  RunResult result() { return judge_.result(); }
  // By the id of its record. It may take long.
  HeapProfile heap_profile_of(std::int64_t process);
  std::vector<RunawayBrake::Subject> brake_subjects();
  // Only a daemon has one.
  CellReconciler& reconciler() { return reconciler_.value(); }

 private:
  // Runners that have the machine at the same time.
  struct Stage {
    std::vector<Runner*> runners;
    double share_of_time = 1;
  };

  void plan_stages();
  void warn_about_cores();
  void begin_stage();
  bool is_watching();
  void end_stage_if_done();
  void end_or_extend_stage();
  void end_stage();
  void close(const std::vector<Runner*>& runners, const Callback& done);
  void align(std::vector<CellGroup*> groups, const Callback& done);
  void test_slowdowns(std::vector<CellProcess*> members, const Callback& done);
  void kill_all();
  void store();
  void tick(const Callback& each_second);

  SoakContext& context_;
  HostWatcher host_watcher_;
  TurnScheduler scheduler_;
  std::deque<Stage> stages_;
  // Paced cells mostly sleep, so they run beside every stage, and end with the last.
  std::vector<Runner*> paced_;
  std::size_t paced_running_ = 0;
  std::size_t stage_running_ = 0;
  bool closing_ = false;
  bool was_ready_ = false;
  Duration next_store_{};
  LiveJudge judge_;
  std::optional<CellReconciler> reconciler_;
  std::optional<ServiceFollower> follower_;
  Timer stage_timer_;
  Timer tick_timer_;
  Duration extension_before_stage_{};
};

}  // namespace heapsoak
