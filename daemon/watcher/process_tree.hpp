#pragma once

#include "base/descendants.hpp"
#include "record/watch_order.hpp"
#include "watcher/closed_files.hpp"
#include "watcher/coverage.hpp"
#include "watcher/detached_segments.hpp"
#include "watcher/kept_process.hpp"
#include "watcher/process_memory.hpp"
#include "watcher/program_groups.hpp"
#include "watcher/tree_counts.hpp"
#include "watcher/worker_ages.hpp"
#include "watcher/worker_crashes.hpp"

namespace heapsoak {

// The processes of one program, through every fork and exec.
class ProcessTree {
 public:
  // The order's allocator must serve every process that is counted.
  ProcessTree(ProbeListener& listener, const KeptProcess& process, const WatchOrder& order);

  // Takes the regions that have come. Throws an Error if one is on another allocator.
  void admit_arrivals();
  // Finds out which processes there are now. The first one's live bytes stay after its end, which is the
  // program's.
  void update();
  void note_crashes(const std::vector<probe::CrashedChild>& children);
  // The program goes on without its first process.
  void let_first_go() { first_ = 0; }
  // Reads the memory of those that were found. It takes time in proportion to their size.
  void measure();
  // True if the last measure still holds, since none of its processes has run.
  bool repeat_measure();
  // The last measure, plus what the resident sizes have gained since.
  // A process that was not measured may share any part of its size.
  enum class Newcomers { left_out, in_full };
  std::int64_t estimate_resident(Newcomers newcomers) const;
  // For a process that ended between two measures.
  void note_peak(std::int64_t peak_resident_bytes);

  // False while the first process is still being loaded.
  bool is_introduced() const { return is_introduced_; }
  // False if no process was left to measure.
  bool was_measured_since(Duration time) const { return std::max(last_measure_, last_repeat_) >= time; }
  // The figures of the last measure.
  const Sample& memory() const { return memory_; }
  const Census& census() const { return census_; }
  // What can be had without reading any memory map. The resident size is that of the last measure, with what
  // the processes' own pages have changed by since.
  Sample cheap_figures() const;
  SiteTracker new_site_tracker() const;
  RuntimeHeaps& runtimes() { return runtimes_; }
  // As of the last update, oldest first.
  const std::vector<ProcessStat>& processes() const { return found_; }
  // After the counts of `whole` have been filled in.
  std::vector<protocol::GroupSample> group_samples(const Sample& whole);
  // The program of each region of the counts, if there are several.
  std::vector<std::string> programs_of_regions() const;
  std::optional<Recycling> recycling() { return worker_ages_.recycling(); }
  bool is_mostly_counted() const;
  TreeCounts& counts() { return counts_; }
  WorkerCrashes& crashes() { return crashes_; }
  // Of the processes that were found, and of the children that they have waited for.
  Duration cpu_time() const;
  void describe(ProgramState& state) const;

 private:
  struct Process {
    ProcessStat stat;
    std::int64_t resident = 0;
    std::int64_t anonymous = 0;
    std::optional<Duration> without_region_since;
  };
  using Measured = ProgramGroups::Member;

  Process& meet(pid_t pid);
  // Of an id that a process has told. Negative if it is of a container's process that was never met.
  pid_t own_id_for(pid_t told) const;
  void follow_lives();
  void note_death(pid_t pid);
  void check_allocator(const ProbedProcess& arrival) const;
  std::optional<std::vector<Measured>> measure_each(bool gives_up_at_death);
  std::optional<std::string> why_uncounted(pid_t pid, const ProcessMemory& memory, Duration now);

  ProbeListener& listener_;
  Descendants descendants_;
  pid_t first_;
  fs::path program_;
  fs::path allocator_;
  fs::path root_;  // of its container, or empty
  std::map<pid_t, pid_t> by_inner_id_;
  bool has_probe_;
  std::map<pid_t, Process> processes_;
  std::vector<ProcessStat> found_;
  std::vector<pid_t> oldest_first_;
  std::int64_t processes_seen_ = 0;
  TreeCounts counts_;
  WorkerCrashes crashes_;
  WorkerAges worker_ages_;
  ProgramGroups groups_;
  ClosedFiles closed_files_;
  DetachedSegments segments_;
  Coverage coverage_;
  bool is_introduced_ = false;
  bool has_unreadable_ = false;
  std::string runtime_;
  std::string heap_unread_because_;

  RuntimeHeaps runtimes_{true};
  Sample memory_;
  Census census_;
  std::vector<pid_t> measured_;
  std::int64_t shared_bytes_ = 0;  // by which the largest process's resident size exceeds its PSS
  Duration last_measure_ = monotonic_now();
  Duration last_repeat_{};
  Duration cpu_time_at_measure_{};
};

}  // namespace heapsoak
