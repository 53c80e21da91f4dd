#pragma once

#include <map>

#include "base/descendants.hpp"
#include "record/watch_order.hpp"
#include "runtimes/shared/followed_heap.hpp"
#include "runtimes/shared/runtime_sites.hpp"

namespace heapsoak {

// The language runtimes in the processes of one cell.
class RuntimeHeaps {
 public:
  explicit RuntimeHeaps(bool are_ours) : are_ours_(are_ours) {}

  // As FollowedHeap::look. Gives why the heap is not read, if it is not.
  std::string look(const runtimes::KnownRuntime& runtime, runtimes::RuntimeProcess process,
                   std::int64_t malloc_bytes, Sample& figures);
  void keep_only(std::span<const ProcessStat> living);

  // By process, for whoever demands collections.
  std::map<pid_t, runtimes::FollowedHeap*> heaps();

  void follow_known_sites(std::vector<std::string> entries) { sites_.follow_known_sites(std::move(entries)); }
  void look_at_stacks(std::int64_t age_ms);
  // Adds the sites and the growth that a runtime knows of by itself, and the garbage that it is set to allow.
  void add_sites(WatchNews& news) const;

 private:
  struct Process {
    AddressRange code;
    pid_t thread = 0;
    Duration met_at{};
    runtimes::FollowedHeap heap;
  };

  bool are_ours_;
  std::map<pid_t, Process> processes_;
  std::map<std::string, std::int64_t> tuned_garbage_bytes_;  // of those that have gone, too
  runtimes::RuntimeSites sites_;
  std::optional<std::vector<Site>> growing_;
};

}  // namespace heapsoak
