#pragma once

#include "supervisor/kinds/handler.hpp"

namespace heapsoak {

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

  LaunchOrder order_for(const AllocatorPlan& allocator, Role role) const {
    return {workload_, allocator, role, inputs(), held_module_};
  }
  bool holds_module() const { return !held_module_.empty(); }
  const Settings& terms() const { return terms_; }
  // Whether a config asks the same of it, leaving aside its code and how it is judged.
  bool is_defined_as(const WorkloadPlan& workload, std::uint64_t seed) const;
  // All that a process cannot change without a restart.
  std::uint64_t setting() const { return setting_; }
  std::uint64_t build() const { return build_; }
  Fingerprint fingerprint_on(const AllocatorPlan& allocator, const PlanFacts& facts,
                             Secrets secrets = Secrets::masked) const;

  // From now on its processes load the other's build.
  void take_build_of(const PreparedWorkload& other);

 private:
  void hold_module(const fs::path& file);

  WorkloadPlan workload_;
  std::uint64_t seed_;
  std::uint64_t definition_ = 0;
  std::uint64_t setting_ = 0;
  std::uint64_t masked_setting_ = 0;
  std::uint64_t named_masked_setting_ = 0;
  std::uint64_t build_ = 0;
  Settings terms_;
  Descriptor module_;
  fs::path held_module_;
  Descriptor inputs_;
};

// By workload.
using PreparedWorkloads = std::map<std::string, std::shared_ptr<PreparedWorkload>>;

// Packed. It notes their terms, and the digests of the allocators.
PreparedWorkloads prepare_workloads(const Plan& plan, PlanFacts& facts);

Fingerprint fingerprint_in(const RunRecord& run, const PreparedWorkloads& prepared,
                           const ProcessRecord& process, Secrets secrets = Secrets::masked);

void digest_allocators(const Plan& plan, PlanFacts& facts);

}  // namespace heapsoak
