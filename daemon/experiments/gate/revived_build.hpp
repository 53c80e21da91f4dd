#pragma once

#include "experiments/runner.hpp"
#include "record/gate.hpp"

namespace heapsoak::gate {

// One run's cell, made ready to start from the copy in that run's folder.
class RevivedBuild {
 public:
  // `tonight` gives all but the code. Throws an Error, with a clause that says why, if the copy cannot run.
  RevivedBuild(experiments::Runner& runner, const WorkloadPlan& tonight, const Profile& profile,
               const fs::path& run_folder);
  RevivedBuild(const RevivedBuild&) = delete;

  Launch launch(Role role, int inputs) const;

 private:
  void try_it(experiments::Runner& runner) const;

  const Launcher& launcher_;
  WorkloadPlan workload_;
  AllocatorPlan allocator_;
  fs::path run_folder_;
  std::string library_path_;
};

// The inputs that a run has kept, packed. Throws an Error like the above if it has none.
Descriptor pack_kept_inputs(const WorkloadPlan& tonight, const Profile& profile, const fs::path& run_folder,
                            std::uint64_t seed);

}  // namespace heapsoak::gate
