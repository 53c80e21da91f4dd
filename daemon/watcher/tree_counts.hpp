#pragma once

#include <functional>
#include <list>
#include <map>

#include "probe/counting/counter.hpp"
#include "sites/probe_listener.hpp"
#include "watcher/crossings.hpp"

namespace heapsoak {

// The allocations of every process that a program has had, from their regions.
class TreeCounts {
 public:
  // A process's second region is from after an exec, and retires the first.
  void admit(ProbedProcess process);
  // Its counts stay, and its live bytes go.
  void retire(pid_t pid);

  const probe::Region* region_of(pid_t pid) const;
  std::vector<const probe::Region*> regions() const;

  // Fills in the counts, unless no process was counted. Gives the allocations by size.
  SizeCounts fill(Sample& sample);
  // After `fill`, for a sample that is kept: how low the live bytes have been since the last such.
  void fill_low_point(Sample& sample);
  // One process's share of what those two have last filled in.
  Sample counts_of(pid_t pid) const;

  struct Served {
    std::int64_t connections = 0;
    std::int64_t bytes = 0;
    std::int64_t replies = 0;
    std::int64_t error_replies = 0;
    std::int64_t files_opened = 0;

    void add(const probe::Activity& activity);
  };
  Served served() const;
  // Holds the figures of each process against each other. `mapped_bytes` is the address space of one, or 0.
  void check_frees(pid_t pid, std::int64_t mapped_bytes);
  // Empty unless that has shown blocks to come or go unseen.
  const std::string& frees_unknown_because() const { return frees_unknown_because_; }
  // What the processes that have ended left allocated, and what the others have now.
  Figure bytes_never_freed() const;
  // Those that its processes have reaped since the last call.
  std::vector<probe::CrashedChild> take_crashed_children();
  std::vector<probe::FailedChild> take_failed_children();
  // Gives each file that a process has written since the last call.
  void take_written_files(const std::function<void(pid_t, const probe::WrittenFiles::Entry&)>& take);
  const Crossings& crossings();
  void ask_for_purge() const;
  bool awaits_purge() const;
  // By those that have answered.
  Figure purged_bytes() const;

  // The timed calls of malloc.
  Histogram latency() const;

 private:
  struct Counted {
    ProbedProcess process;
    std::int64_t lowest_live_bytes = 0;
    Sample latest;
    std::uint32_t crashes_taken = 0;
    std::uint32_t failures_taken = 0;
    std::uint32_t files_taken = 0;
    int contradictions_in_a_row = 0;
  };
  struct Sums {
    HeapTotals heap;
    std::array<std::uint64_t, latency_bucket_count> latency{};
    std::uint64_t ticks = 0;

    void add_counts(const HeapTotals& more);
    void add_latency(const probe::Region& region);
  };

  Counted* find(pid_t pid) const { return by_pid_.contains(pid) ? &*by_pid_.at(pid) : nullptr; }
  void take_children_of(Counted& counted);
  void take_files_of(Counted& counted);

  std::list<Counted> living_;  // oldest first
  std::map<pid_t, std::list<Counted>::iterator> by_pid_;
  Sums retired_;
  Served served_by_retired_;
  bool has_counted_ = false;
  bool knows_live_bytes_ = true;
  std::int64_t peak_live_bytes_ = 0;
  std::int64_t bytes_left_by_retired_ = 0;
  std::string frees_unknown_because_;
  std::vector<probe::CrashedChild> crashed_children_;
  std::vector<probe::FailedChild> failed_children_;
  std::vector<std::pair<pid_t, probe::WrittenFiles::Entry>> written_files_;
  Crossings crossings_;
};

}  // namespace heapsoak
