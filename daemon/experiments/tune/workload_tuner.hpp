#pragma once

#include "analysis/result.hpp"
#include "experiments/runner.hpp"
#include "supervisor/prepare/preflight.hpp"

namespace heapsoak::tune {

using Store = std::function<void(const Tuning&)>;

SettingsListing list_settings(experiments::Runner& runner, const AllocatorPlan& allocator);

// With its baseline, and no trial.
Tuning untried(const WorkloadPlan& workload, const Launcher& launcher, const Aim& aim);

// Searches the plan's allocators for `time`, starting from what a soak under the first one has shown. It logs
// its progress, and calls `store` after each trial. An interruption gives what there is.
Tuning tune_workload(experiments::Runner& runner, const WorkloadPlan& workload, const Aim& aim,
                     const CellResult& evidence, Duration time, const Store& store);

// For `compare`: runs a command under each of the plan's allocators in turn, for about `time`, and for at
// least the rounds that an interval needs. `after_trial` is given each process's last state.
Tuning time_command(experiments::Runner& runner, const WorkloadPlan& workload, Duration time,
                    const std::function<void(const Tuning&, const ProcessState&)>& after_trial);

}  // namespace heapsoak::tune
