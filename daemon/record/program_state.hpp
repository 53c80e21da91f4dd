#pragma once

#include <string>
#include <vector>

#include "base/sample.hpp"
#include "base/site_kind.hpp"

namespace heapsoak {

// A call stack whose live bytes grow. Its figures are estimated from sampled blocks.
struct Site {
  std::int64_t growth_bytes = 0;  // lately: over the last half of the process's life, or a part of that
  std::int64_t live_bytes = 0;
  std::vector<std::string> frames;  // innermost first
  SiteKind kind = SiteKind::heap;   // for descriptors, the two figures are counts

  bool operator==(const Site&) const = default;
};

// The processes of a command that have crashed while it went on.
struct CrashTally {
  std::int64_t count = 0;
  int last_signal = 0;
  std::int64_t last_at_ms = 0;

  bool operator==(const CrashTally&) const = default;
};

// Blocks of which a watched process has come to have more.
struct Pile {
  std::string type;  // their class, if they have a vtable
  std::int64_t smallest_bytes = 0;
  std::int64_t largest_bytes = 0;
  std::int64_t blocks = 0;  // these two are gains
  std::int64_t bytes = 0;

  bool operator==(const Pile&) const = default;
};

// Whether `explain` can name the lines of its scripts.
inline bool has_profiler(std::string_view runtime) {
  return runtime == "python" || runtime == "node" || runtime == "jvm";
}

// What is known of a command beyond its samples.
struct ProgramState {
  std::int64_t processes = 0;         // now
  std::int64_t processes_seen = 0;    // ever
  std::string runtime;                // "python", "node" or the like, if the largest process is one
  std::string uncounted_because;      // empty if the counts stand for the program
  std::string frees_unknown_because;  // empty unless its figures contradict each other
  bool has_heap_counters = false;     // its runtime publishes them, as a JVM does
  std::vector<std::string> notes;
  CrashTally worker_crashes;
  std::int64_t stalled_ms = 0;  // how long it has done nothing for its load, if that is out of the ordinary
  Figure bytes_left_at_exit;    // by all of its processes, if it has ended by itself
  std::string stop_fault;       // a sentence, if it did not end when it was asked to

  // Of a trial that has done its work: of the load's runs, or else of the whole program. The CPU is the
  // program's.
  Figure work_wall_ns;
  Figure work_cpu_ns;
  bool could_not_pause = false;  // of a trial that was to be paused

  Figure load_starts;  // unknown without a load
  Figure load_failures;
  std::string load_fault;  // a sentence, while the load keeps failing
  std::string load_output;

  // Of a process that is only watched.
  std::string allocator;          // of its largest process
  Figure memory_limit_bytes;      // its cgroup's, or else the host's memory
  Figure cgroup_bytes;            // what is charged against that limit
  std::int64_t memory_kills = 0;  // of its descendants, by the kernel
  std::int64_t last_memory_kill_ms = 0;
  bool has_exited_cleanly = false;
  bool is_server = false;   // it has been seen to listen on a socket
  std::vector<Pile> piles;  // the largest first
  std::int64_t piles_span_ms = 0;

  // Perl takes its values from malloc.
  bool has_own_heap() const { return !runtime.empty() && runtime != "perl"; }

  bool operator==(const ProgramState&) const = default;
};

}  // namespace heapsoak
