#pragma once

#include <sys/types.h>

#include "base/protocol.hpp"
#include "base/shared_page.hpp"
#include "record/run_record.hpp"
#include "record/watch_order.hpp"

namespace heapsoak {

// A native module, by the name that the user knows and by the one that workers load. Empty for other code.
struct ModulePaths {
  fs::path named;
  fs::path loaded;
};

// How to start one worker.
struct Launch {
  protocol::Peer peer = protocol::Peer::worker;
  std::vector<std::string> command;
  std::vector<fs::path> preloads;
  Settings env;  // on top of this process's own
  std::vector<std::string> secrets;
  WorkerSetup setup;
  int inputs = -1;      // a descriptor from pack_inputs, or a trace's
  std::string payload;  // if there is any, it comes in place of the inputs
  std::vector<int> passed_descriptors;
  // These two name a failed call's input and frames. The workload must outlive the process.
  const WorkloadPlan* workload = nullptr;
  ModulePaths module;
  std::size_t cells_in_census = 0;  // that share the time for it; 0 for none, as when a watcher takes its own
  std::uint64_t memory_limit = 0;
  Duration call_timeout{};
};

struct LaunchOrder {
  const WorkloadPlan& workload;
  const AllocatorPlan& allocator;
  Role role = Role::timed;
  int inputs = -1;
  fs::path held_module;  // a copy to load in place of the module's file
  bool is_preflight = false;
  std::optional<TrialTerms> trial;  // a trial keeps its `rate`, since memory decays by the clock
  std::optional<DriveTerms> drive;
};

// `stepped` is for comparisons and reruns: flat out, in turns, and with nothing counted in place.
enum class LaunchStyle { soak, stepped };

// Makes the launches of one run.
struct Launcher {
  const Plan& plan;
  fs::path private_folder;
  CallClock clock;
  LaunchStyle style = LaunchStyle::soak;

  // A worker that only proves which library serves malloc.
  Launch proof_of(const AllocatorPlan& allocator) const;
  Launch launch(const LaunchOrder& order) const;
  // What the kinds that make calls have in common.
  Launch worker(const LaunchOrder& order) const;
};

const AllocatorPlan& plain_glibc();

// Native twins always run on glibc, so that live bytes mean the same whichever allocators are selected.
const AllocatorPlan& twin_allocator(const WorkloadPlan& workload);

const AllocatorPlan& allocator_of(const ProcessRecord& process, const WorkloadPlan& workload,
                                  const Plan& plan);

// The descriptors that a supervisor needs for a plan, with so many processes alive at once.
std::uint64_t descriptors_needed(const Plan& plan, std::size_t processes);

}  // namespace heapsoak
