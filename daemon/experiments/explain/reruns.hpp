#pragma once

#include "analysis/result.hpp"
#include "experiments/runner.hpp"

namespace heapsoak::explain {

// Further runs of one cell, within a time.
class Reruns {
 public:
  Reruns(experiments::Runner& runner, const WorkloadPlan& workload, const AllocatorPlan& allocator,
         const CellRecord& soaked, Duration time);

  double seconds_left() const { return to_seconds(end_ - monotonic_now()); }
  // The length of a run of about so long, unless the workload ends sooner, or reaches its limit.
  std::int64_t length_for(double seconds) const { return work_.length_for(seconds); }
  double seconds_for(std::int64_t length) const { return work_.seconds_for(length); }

  // It is ended after `longest`, whatever it has done. Throws an Interruption.
  tune::Trial run(std::int64_t length, double longest, const TrialTerms& terms,
                  const experiments::TrialObserver* observer = nullptr);
  const AllocatorPlan& allocator() const { return candidate_.allocator; }
  const ProcessState& last_state() const { return runner_.last_state(); }
  // How the last run has failed, if it has.
  std::optional<ProcessEnd> last_failure(const tune::Trial& trial) const;

 private:
  experiments::Runner& runner_;
  const WorkloadPlan& workload_;
  tune::Candidate candidate_;
  tune::Work work_;
  Duration end_;
  std::int64_t soaked_age_;
};

}  // namespace heapsoak::explain
