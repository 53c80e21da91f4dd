#pragma once

#include "experiments/isolate/workbench.hpp"

namespace heapsoak::isolate {

// What the workbenches of a command share: a program that its watcher drives.
class CommandBench : public Workbench {
 public:
  CommandBench(const CellOrder& order, experiments::Runner& runner);

  WorkloadPlan workload_of(const Written& reproducer, double repeats_per_second) override;

 protected:
  Launch launch_for(const Script&) override { return launch_with_relay(0); }
  std::optional<Sample> read() override;

  Launch launch_with_relay(int relay_port) const;
  // Runs one load once, unless `is_enough` stops it. False if it or the program has failed.
  bool run_load(std::size_t load, const std::function<bool()>& is_enough);
  // 0 unless the program, and nothing else, listens there.
  int own_port() const { return is_alive() && state_.program ? state_.program->own_port : 0; }

  const CommandPlan& command_;
};

std::unique_ptr<Workbench> workbench_of_loads(const CellOrder& order, experiments::Runner& runner);
// Null, with a note, if the load cannot be replayed.
std::unique_ptr<Workbench> workbench_of_traffic(const CellOrder& order, experiments::Runner& runner,
                                                Isolation& isolation);

}  // namespace heapsoak::isolate
