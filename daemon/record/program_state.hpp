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

  Figure load_starts;  // unknown without a load
  Figure load_failures;
  std::string load_fault;  // a sentence, while the load keeps failing
  std::string load_output;

  // Perl takes its values from malloc.
  bool has_own_heap() const { return !runtime.empty() && runtime != "perl"; }

  bool operator==(const ProgramState&) const = default;
};

}  // namespace heapsoak
