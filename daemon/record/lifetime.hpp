#pragma once

#include <map>

#include "base/histogram.hpp"
#include "base/units.hpp"
#include "record/finding.hpp"

// What a cell keeps when its module or its process is replaced.
namespace heapsoak {

// What a process runs, as digests.
struct Fingerprint {
  std::uint64_t setting = 0;  // all that only a restart can change
  std::uint64_t build = 0;    // the module's bytes

  bool operator==(const Fingerprint&) const = default;
};

// The time since a new build was swapped in. Nothing before it is judged.
struct Period {
  Sample start;
  Histogram latency_before;
};

struct ReloadMark {
  std::int64_t calls = 0;
  bool new_build = false;
};

struct ReloadCounts {
  std::int64_t done = 0;
  std::int64_t failed = 0;
  std::int64_t not_unloaded = 0;
  std::int64_t took_ns = 0;
};

// The swaps of a module inside one process.
struct Reloads {
  static constexpr std::size_t most_marks = 64;

  ReloadCounts counts;
  // Of the latest one that failed, in this period.
  std::string failure;
  std::int64_t failure_time_ns = 0;
  // Every reload while they are few, and then the latest new builds alone.
  std::vector<ReloadMark> marks;

  void note(const ReloadMark& mark);
};

// A cell's counters over all of its processes.
struct Totals {
  std::int64_t calls = 0;
  std::int64_t failed_calls = 0;
  std::int64_t skipped_calls = 0;
  std::int64_t running_ns = 0;
  Figure minor_faults;
  Figure major_faults;
  Figure peak_resident_bytes;
  Histogram latency;
  ReloadCounts reloads;
  std::int64_t memory_kills = 0;  // of a watched process, by the kernel

  Figure counted_calls;
  Figure allocations;
  Figure frees;
  Figure allocated_bytes;
  // These two are the counting process's own, which may be ahead of the cell.
  SizeCounts sizes{};
  Figure sized_bytes;
};

struct CarriedFinding {
  Finding finding;
  Duration age{};    // of the process that had it
  Duration quiet{};  // how long later processes have run without it
};

// What a cell's earlier processes leave to its present one.
struct EarlierProcesses {
  std::int64_t restarts = 0;
  Totals totals;
  std::vector<CarriedFinding> findings;
  Duration longest_judged{};                          // the age of the oldest whose trends could be judged
  std::optional<double> growth_bound_bytes_per_hour;  // of that one
  std::string open_doubt;  // one about an earlier process that no later one can settle
  // How long those ran whose memory may have been growing, and what was said of the last.
  std::int64_t running_ns_in_doubt = 0;
  std::string doubt_of_growth;
};

// How the daemon itself is doing. It is not stored.
struct DaemonHealth {
  std::int64_t config_reloads = 0;
  std::int64_t failed_config_reloads = 0;
  // Each is empty if the last try went well.
  std::string config_problem;
  std::string store_problem;
  // By workload: why its file is not the build that runs.
  std::map<std::string, std::string> refused_builds;
};

}  // namespace heapsoak
