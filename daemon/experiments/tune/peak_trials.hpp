#pragma once

#include "experiments/runner.hpp"

namespace heapsoak::tune {

// Runs trials for the goal `peak`: a command's each in a cgroup of its own, if one can be had.
class PeakTrials {
 public:
  // If none can, `tuning` gets a note.
  PeakTrials(experiments::Runner& runner, const WorkloadPlan& workload, Tuning& tuning);

  // The trial has the limit only if that was in force.
  Trial run(experiments::TrialOrder order, std::optional<double> limit_bytes);

 private:
  void do_without_cgroup(const std::string& because);

  experiments::Runner& runner_;
  Tuning& tuning_;
  fs::path place_;                // for cgroups; empty without
  double charged_elsewhere_ = 0;  // in the last trial
};

}  // namespace heapsoak::tune
