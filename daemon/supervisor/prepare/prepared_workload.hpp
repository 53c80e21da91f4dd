#pragma once

#include "record/run_record.hpp"

namespace heapsoak {

// Whether a digest follows passwords. One that is stored must not.
enum class Secrets { masked, included };

// A workload as it was accepted. Its module and inputs are held in memory, so whatever happens to the files,
// every process that is started from it gets the same.
class PreparedWorkload {
 public:
  // Takes the module's bytes. Throws an Error if they cannot be read.
  PreparedWorkload(WorkloadPlan workload, std::uint64_t seed);

  // Reads the inputs, which only a workload that will run needs.
  void pack();

  const WorkloadPlan& workload() const { return workload_; }
  int inputs() const { return inputs_.get(); }

  // What the config asks of it, without its code and without how it is judged.
  std::uint64_t definition() const { return definition_; }
  // All that a process cannot change without a restart.
  std::uint64_t setting() const { return setting_; }
  std::uint64_t build() const { return build_; }
  Fingerprint fingerprint_on(const AllocatorPlan& allocator, Secrets secrets = Secrets::masked) const;

  // From now on `held_module` opens the other's build.
  void take_build_of(const PreparedWorkload& other);

 private:
  void hold_module();

  WorkloadPlan workload_;
  std::uint64_t seed_;
  std::uint64_t definition_ = 0;
  std::uint64_t setting_ = 0;
  std::uint64_t masked_setting_ = 0;
  std::uint64_t build_ = 0;
  Descriptor module_;
  Descriptor inputs_;
};

std::uint64_t definition_of(const WorkloadPlan& workload, std::uint64_t seed);

// By workload.
using PreparedWorkloads = std::map<std::string, std::shared_ptr<PreparedWorkload>>;

// Packed. It gives the plan's workloads their `held_module` and `terms`, and its allocators their digests.
PreparedWorkloads prepare_workloads(Plan& plan);

Fingerprint fingerprint_in(const Plan& plan, const PreparedWorkloads& prepared, const ProcessRecord& process,
                           Secrets secrets = Secrets::masked);

void digest_allocators(Plan& plan);

}  // namespace heapsoak
