#pragma once

#include <sys/types.h>

#include "base/protocol.hpp"
#include "base/shared_page.hpp"
#include "record/run_record.hpp"

namespace heapsoak {

// How to start one worker.
struct Launch {
  protocol::Peer peer = protocol::Peer::worker;
  std::vector<std::string> command;
  std::vector<fs::path> preloads;
  Settings env;  // on top of this process's own
  std::vector<std::string> secrets;
  WorkerSetup setup;
  int inputs = -1;  // a descriptor from pack_inputs, or a trace's
  // To name a failed call's input and frames. It must outlive the process.
  const WorkloadPlan* workload = nullptr;
  std::shared_ptr<const PatternPlan> pattern;
  // For the watcher of a command. It keeps the memory limit itself, and must be asked to stop, not killed.
  std::optional<WatchOrder> watch;
  std::uint64_t memory_limit = 0;
  Duration call_timeout{};
};

// Makes the launches of one run.
struct Launcher {
  const Plan& plan;
  fs::path private_folder;
  CallClock clock;
  // Whether Node times further fresh instances when it ends. A comparison has fresh processes for that.
  bool times_fresh_instances = true;

  // A worker that only proves which library serves malloc.
  Launch proof_of(const AllocatorPlan& allocator) const;
  Launch worker(const WorkloadPlan& workload, const AllocatorPlan& allocator, Role role, int inputs) const;
  Launch watcher(const WorkloadPlan& workload, const AllocatorPlan& allocator) const;
};

const AllocatorPlan& plain_glibc();

// Native twins always run on glibc, so that live bytes mean the same whichever allocators are selected.
const AllocatorPlan& twin_allocator(const WorkloadPlan& workload);

const AllocatorPlan& allocator_of(const ProcessRecord& process, const WorkloadPlan& workload,
                                  const Plan& plan);

// The descriptors that a supervisor needs for a plan, with so many processes alive at once.
std::uint64_t descriptors_needed(const Plan& plan, std::size_t processes);

// The supervisor's ends of a started process's pipes.
struct Child {
  pid_t pid = 0;
  Descriptor commands;
  Descriptor replies;
  Descriptor output;  // standard output and error
};

// The child leads a new process group, so that Ctrl-C reaches the supervisor alone.
Child spawn(const Launch& launch, int page_descriptor);

// Call n, counted from 0, gets the one at n modulo their number.
std::vector<fs::path> order_inputs(const WorkloadPlan& workload, std::uint64_t seed);

// A workload's input files, in the seed's order, in one file in memory that its processes share.
// No descriptor if it has no inputs.
Descriptor pack_inputs(const WorkloadPlan& workload, std::uint64_t seed);

}  // namespace heapsoak
