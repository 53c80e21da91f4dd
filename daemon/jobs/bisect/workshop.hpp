#pragma once

#include "analysis/result.hpp"
#include "experiments/runner.hpp"
#include "jobs/bisect.hpp"
#include "jobs/bisect/build_command.hpp"
#include "jobs/bisect/lender.hpp"
#include "record/explanation.hpp"

namespace heapsoak::bisect {

// What is left of the time for everything is too little for the next step.
struct OutOfTime {};

// One workload's soak at one commit.
struct Soaked {
  explicit Soaked(JobOutcome done);
  Soaked(const Soaked&) = delete;

  // The only one, if it has none under that allocator.
  const CellResult& cell(const std::string& allocator) const;

  JobOutcome outcome;
  RunResult result;
};

// A module's stacks are looked at while it runs, and a quicker soak outruns those looks.
inline constexpr Duration time_for_sites = std::chrono::seconds(1);

struct SoakOrder {
  std::string workload;
  std::vector<std::string> allocators;  // empty for all that it has
  Duration time{};                      // for each of those
  std::optional<std::int64_t> calls;
  const Soaked* baseline = nullptr;
  bool compares_time = false;
  bool keeps_build = false;
  bool may_end_sooner = false;  // so it is begun though less time is left
  bool seeks_sites = false;     // so its calls are spread over at least `time_for_sites`
};

// Builds and soaks commits in a tree of its own. Its functions throw an Interruption at a request to stop,
// and OutOfTime.
class Workshop {
 public:
  // Throws an Error if the plan uses nothing of the repository.
  Workshop(const git::Repository& users, const Plan& read, const BisectOptions& options,
           const JobRequests& requests, fs::path folder, Bisection& bisection, Duration end);

  // Checks it out and builds it, unless it is there already. A failure is in the step's `trouble`.
  Step prepare(const std::string& commit, bool needs_clean_build);
  // Of the commit that is prepared. Throws an Error if it cannot run.
  std::unique_ptr<Soaked> soak(const SoakOrder& order);
  // Where the fault needs it, the commit that is prepared is run again for its sites.
  Reading read(const Fault& fault, const CellResult& cell, const CellResult& good_end) const;

  explain::Explanation explained(const Fault& fault, const CellResult& cell) const;

  Duration time_left() const { return end_ - monotonic_now(); }
  const Lender& lender() const { return lender_; }
  // Without the name of its tree.
  std::string tidied(std::string message) const;

 private:
  using Rerun = std::function<void(experiments::Runner&, const WorkloadPlan&, const AllocatorPlan&)>;

  void rerun(const CellResult& cell, Duration time, const Rerun& work) const;
  Reading read_count_sites(const Fault& fault, const CellResult& cell) const;
  void check_out_and_build(bool is_clean);
  Plan plan_for(const SoakOrder& order) const;
  JobOptions options_for_step();
  void check_time(Duration needed) const;

  const git::Repository& users_;
  const BisectOptions& options_;
  const JobRequests& requests_;
  fs::path folder_;
  Bisection& bisection_;
  Duration end_;
  git::OwnTree tree_;
  Builder builder_{tree_.root()};
  git::Words read_only_;
  Plan moved_;
  Lender lender_;
  Step prepared_;
  Duration longest_build_{};
  std::set<std::string> warned_of_;  // workloads
};

}  // namespace heapsoak::bisect
