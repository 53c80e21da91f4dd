#pragma once

#include <vector>

#include "config/plan.hpp"

namespace heapsoak {

struct KeptFile {
  std::string name;  // in the folder
  fs::path origin;
  std::uint64_t digest = 0;
};

// A run's own copy of some code, from which a later run can start it again.
struct KeptBuild {
  fs::path folder;              // inside the run's; empty if there was nothing to copy, or no room
  std::vector<KeptFile> files;  // the main one first, and then the libraries that it loads
  bool has_inputs = false;      // in the folder's `inputs`
};

struct AllocatorFacts {
  std::string version;  // empty if it tells none
  KeptBuild kept;
  // These two are not stored.
  std::uint64_t library_digest = 0;
  std::vector<fs::path> libraries;  // those that its preflight check loaded
};

// An allocator or a build, with what one run has learnt of it.
struct TriedAllocator : AllocatorPlan, AllocatorFacts {};

struct WorkloadFacts {
  Settings terms;  // what the config asks of it, by name and with no path or secret
  KeptBuild kept;
  std::map<fs::path, AllocatorFacts> builds;  // by their files
  std::vector<fs::path> libraries;            // those that its preflight check loaded; not stored
};

// What a run learns by reading and trying the things that its plan names. Until then each is blank.
struct PlanFacts {
  std::map<std::string, AllocatorFacts> allocators;
  std::map<std::string, WorkloadFacts> workloads;

  const WorkloadFacts& of(const WorkloadPlan& workload) const { return found_in(workloads, workload.name); }
  const AllocatorFacts& of(const AllocatorPlan& allocator) const {
    return found_in(allocators, allocator.name);
  }
  // Of one of the workload's builds, if it has any.
  const AllocatorFacts& of(const WorkloadPlan& workload, const AllocatorPlan& allocator) const {
    return workload.builds ? found_in(of(workload).builds, allocator.library) : of(allocator);
  }

 private:
  template <typename Key, typename Facts>
  static const Facts& found_in(const std::map<Key, Facts>& known, const Key& key) {
    static const Facts blank;
    const auto found = known.find(key);
    return found != known.end() ? found->second : blank;
  }
};

}  // namespace heapsoak
