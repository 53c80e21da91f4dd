#pragma once

#include <span>

#include "analysis/judge.hpp"
#include "jobs/soak.hpp"

// What the jobs share that soak first, and then make experiments with each cell.
namespace heapsoak {

// Leaves out, with a warning, each workload that is only watched, or of which `lack_of` gives a clause. The
// others are not reloaded. Throws an Error if none is left. `job` is its command's name.
void keep_workloads_for(std::string_view job, Plan& plan, std::vector<std::string>& warnings,
                        std::string (*lack_of)(const WorkloadPlan&));

struct FollowUp {
  Launcher launcher;
  const PreparedWorkloads& prepared;
  fs::path folder;  // the run's
  // These two are the plan's, since the record has their secrets masked.
  const WorkloadPlan& workload;
  const AllocatorPlan& allocator;
  std::span<const CellResult> cells;  // its own, and then those that are still to come
};

// `follow_up` is called for each cell, and gives what stores its result. The job began at `start`.
JobOutcome soak_and_follow_up(const Plan& plan, SoakOptions options, const JobRequests& requests,
                              Duration start, const std::function<Callback(const FollowUp&)>& follow_up);

}  // namespace heapsoak
