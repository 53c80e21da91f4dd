#include "experiments/explain/reruns.hpp"

#include "analysis/tune/evidence.hpp"
#include "analysis/verdict/cases.hpp"

namespace heapsoak::explain {

Reruns::Reruns(experiments::Runner& runner, const WorkloadPlan& workload, const AllocatorPlan& allocator,
               const CellRecord& soaked, Duration time)
    : runner_(runner),
      workload_(workload),
      candidate_{allocator},
      end_(monotonic_now() + time),
      soaked_age_(soaked.process.state.latest.age) {
  const ProcessState& state = soaked.process.state;
  work_ = soaked.workload.has_calls()
              ? tune::work_of_calls(soaked)
              : tune::Work{.unit = tune::WorkUnit::milliseconds, .seconds_per_unit = 0.001};
  if (has_exited_by_itself(state)) {
    work_ = {.unit = tune::WorkUnit::whole_runs,
             .seconds_per_unit = std::max(0.001, static_cast<double>(state.latest.age) / 1000),
             .most = 1};
  } else if (state.end && state.end->is_failure()) {
    // So that it is still there to be looked at.
    work_.most = std::clamp<std::int64_t>(state.latest.age * 3 / 5, 1, work_.most);
  }
}

tune::Trial Reruns::run(std::int64_t length, double longest, const TrialTerms& terms,
                        const experiments::TrialObserver* observer) {
  return runner_.run({workload_, candidate_, work_, length, from_seconds(longest), terms, observer});
}

std::optional<ProcessEnd> Reruns::last_failure(const tune::Trial& trial) const {
  const ProcessState& state = last_state();
  if (state.end->is_failure()) {
    ProcessEnd end = *state.end;
    // The soak got further, so it may be the profiler that the program has refused.
    if (end.kind == EndKind::crash && end.scene.signal.empty() && state.latest.age < soaked_age_)
      end.kind = EndKind::refused;
    return end;
  }
  const ProgramState program = state.program.value_or(ProgramState{});
  if (program.worker_crashes.count == 0 && !std::ranges::any_of(program.worker_exits, keep_failing))
    return std::nullopt;
  return ProcessEnd{EndKind::crash, trial.failure};
}

}  // namespace heapsoak::explain
