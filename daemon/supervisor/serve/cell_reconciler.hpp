#pragma once

#include "supervisor/live_judge.hpp"
#include "supervisor/turns/turn_scheduler.hpp"

namespace heapsoak {

// How long a cell waits to be started again after its `streak`th failure in a row, counted from 1.
Duration back_off(int streak);

// Keeps a daemon's processes in step with its plan: restarts the cells that end, and applies a new plan. In
// any other run it only follows watched processes through their restarts.
//
// A cell that is restarted begins at call 0, so it cannot go on with the twin that it had. It gets a new
// group, with the cells of its workload that restart at the same time, and the others age on undisturbed.
class CellReconciler {
 public:
  CellReconciler(SoakContext& context, TurnScheduler& scheduler, LiveJudge& judge,
                 PreparedWorkloads prepared);
  CellReconciler(const CellReconciler&) = delete;
  ~CellReconciler();

  const PreparedWorkloads& prepared() const { return prepared_; }
  // `prepared` has one for each of the plan's workloads. Cells whose setting is the same keep their
  // processes.
  void adopt(Plan plan, PlanFacts facts, PreparedWorkloads prepared);

  // For a host's services. `arrivals` take the place of any workloads of their names. Those in `running`
  // whose process has ended are watched again, and those in `departures` leave the run.
  void revise(std::vector<WorkloadPlan> arrivals, const std::set<std::string>& running,
              const std::set<std::string>& departures);

  // The soak is winding down.
  void stop() { is_stopped_ = true; }
  bool is_stopped() const { return is_stopped_ || context_.run.state != RunState::running; }
  bool has_replaced_any() const { return last_group_ > 0; }

 private:
  using CellName = std::pair<std::string, std::string>;  // workload and allocator

  struct Cell {
    CellGroup* group = nullptr;
    CellProcess* member = nullptr;
  };

  void work();
  std::map<CellName, Cell> cells();
  Duration time_to_restart(const CellName& name, const ProcessRecord& record);
  static Duration time_to_next_search(const WorkloadPlan& workload);
  bool is_service_back(const CellName& name, const ProcessRecord& record);
  void dismiss(CellGroup& group, CellProcess& member);
  void start_group(const WorkloadPlan& workload, const std::map<std::string, EarlierProcesses>& newcomers);
  void start_waiting_groups();

  SoakContext& context_;
  TurnScheduler& scheduler_;
  LiveJudge& judge_;
  PreparedWorkloads prepared_;
  Timer timer_;
  std::map<CellName, int> streaks_;
  std::map<CellName, Duration> restart_at_;
  std::set<std::string> running_services_;  // by the search that has just been made
  std::list<ProcessRecord> leaving_;        // of members that are being stopped
  std::set<CellGroup*> waiting_;            // for the processes that they replace, which may hold a port
  std::int64_t last_group_ = 0;
  bool is_stopped_ = false;
};

}  // namespace heapsoak
