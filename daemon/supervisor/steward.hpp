#pragma once

#include "supervisor/live_judge.hpp"
#include "supervisor/roster.hpp"

namespace heapsoak {

// How long a cell waits to be started again after its `streak`th failure in a row, counted from 1.
Duration back_off(int streak);

// Keeps a daemon's processes in step with its plan: restarts the cells that end, and applies a new plan.
//
// A cell that is restarted begins at call 0, so it cannot go on with the twin that it had. It gets a new
// crew, with the cells of its workload that restart at the same time, and the others age on undisturbed.
class Steward {
 public:
  Steward(SoakContext& context, Roster& roster, LiveJudge& judge, Sources sources);
  Steward(const Steward&) = delete;
  ~Steward();

  const Sources& sources() const { return sources_; }
  // `sources` has one for each of the plan's workloads. Cells whose setting is the same keep their processes.
  void adopt(Plan plan, Sources sources);

  bool has_replaced_any() const { return last_crew_ > 0; }

 private:
  using CellName = std::pair<std::string, std::string>;  // workload and allocator

  struct Cell {
    Crew* crew = nullptr;
    Member* member = nullptr;
  };

  void work();
  std::map<CellName, Cell> cells();
  Duration time_to_restart(const CellName& name, const ProcessRecord& record);
  void dismiss(Crew& crew, Member& member);
  void enlist(const WorkloadPlan& workload, const std::map<std::string, Past>& recruits);
  void start_waiting_crews();

  SoakContext& context_;
  Roster& roster_;
  LiveJudge& judge_;
  Sources sources_;
  Timer timer_;
  std::map<CellName, int> streaks_;
  std::map<CellName, Duration> restart_at_;
  std::list<ProcessRecord> leaving_;  // of members that are being stopped
  std::set<Crew*> waiting_;           // for the processes that they replace, which may hold a port
  std::int64_t last_crew_ = 0;
};

}  // namespace heapsoak
