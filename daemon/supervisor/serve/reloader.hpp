#pragma once

#include "base/error.hpp"
#include "supervisor/prepare/preflight.hpp"
#include "supervisor/soak.hpp"

namespace heapsoak {

// Reads a daemon's config and modules again, tries what has changed beside the running cells, and only then
// hands it to the reconciler. A bad config changes nothing. A broken build keeps only its own workload as it
// is.
class Reloader {
 public:
  // `read_plan` leaves the modules unread. `done` is called when no reload is left to do.
  Reloader(SoakContext& context, Soak& soak, std::function<Plan()> read_plan, Callback done);

  // One that comes during a reload is carried out after it.
  void request();

 private:
  struct Attempt {
    Plan plan;
    PlanFacts facts;
    PreparedWorkloads prepared;
    std::vector<std::string> warnings;
    std::map<std::string, std::string> refused_builds;
    std::string problem;
  };

  std::vector<PreflightCheck> prepare();
  std::vector<PreflightCheck> prepare(const Launcher& launcher, WorkloadPlan& workload);
  void blame(const WorkloadPlan* workload, const Error& error);
  PreflightCheck guarded(PreflightCheck check, const WorkloadPlan* workload);
  std::shared_ptr<PreparedWorkload> running_workload(const std::string& workload);
  void conclude();
  void apply();

  SoakContext& context_;
  Soak& soak_;
  std::function<Plan()> read_plan_;
  Callback done_;
  std::optional<Attempt> attempt_;
  std::optional<PreflightRun> checks_;
  bool asked_again_ = false;
};

}  // namespace heapsoak
