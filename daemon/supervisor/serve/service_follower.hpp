#pragma once

#include "config/kinds/host.hpp"
#include "supervisor/serve/cell_reconciler.hpp"

namespace heapsoak {

// Gives each service of the plan's hosts a cell when it comes, and takes that away when it has aged out.
class ServiceFollower {
 public:
  ServiceFollower(SoakContext& context, CellReconciler& reconciler, LiveJudge& judge)
      : context_(context), reconciler_(reconciler), judge_(judge) {}

  // Call it about once a second.
  void work();

 private:
  std::set<std::string> departures(const Roster::Roll& roll);

  SoakContext& context_;
  CellReconciler& reconciler_;
  LiveJudge& judge_;
  Roster roster_;
  Duration next_search_{};
};

}  // namespace heapsoak
