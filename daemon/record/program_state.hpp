#pragma once

#include <map>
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
  SiteKind kind = SiteKind::heap;   // for descriptors and goroutines, the two figures are counts
  std::string process;              // the program that has most of it, if that is known
  Figure growth_error;              // two standard deviations of the sampling

  bool operator==(const Site&) const = default;
};

// The processes of a command that have crashed while it went on.
struct CrashTally {
  std::int64_t count = 0;
  int last_signal = 0;
  std::int64_t last_at_ms = 0;
  std::string last_name;

  bool operator==(const CrashTally&) const = default;
};

// How the latest workers of one program have ended. A worker is a process that lives half a second or more.
struct WorkerExits {
  std::string name;
  std::int64_t count = 0;
  std::int64_t failures = 0;  // those that exited with an error, or were killed
  int last_wait_status = 0;   // these two are of the last that failed
  std::int64_t last_failure_ms = 0;

  bool operator==(const WorkerExits&) const = default;
};

// How the live bytes of one program's workers went with their age.
struct Recycling {
  std::string name;
  std::int64_t lives = 0;
  std::int64_t leaking_lives = 0;  // which kept growing, and ended without freeing that
  std::int64_t growth_bytes = 0;   // these two are sums over the later parts of those
  std::int64_t growth_ms = 0;
  std::vector<Site> sites;

  bool operator==(const Recycling&) const = default;
};

// The processes of a cell that run one program.
struct ProcessGroup {
  std::string name;
  std::string runtime;
  std::string heap_unread_because;  // a clause, if that runtime's own figure cannot be had

  bool operator==(const ProcessGroup&) const = default;
};

// Threads that each wait for a lock which the next one holds.
struct LockCycle {
  std::string process;
  std::int64_t threads = 0;
  std::int64_t seen_at_ms = 0;

  bool operator==(const LockCycle&) const = default;
};

// Whether a load has got to its program.
enum class Reach { unknown, shown, never, stranger };

inline constexpr std::array<std::string_view, 4> reach_names{"unknown", "shown", "never", "stranger"};

// Blocks of which a watched process has come to have more.
struct Pile {
  std::string type;  // their class, if they have a vtable
  std::int64_t smallest_bytes = 0;
  std::int64_t largest_bytes = 0;
  std::int64_t blocks = 0;  // these two are gains
  std::int64_t bytes = 0;

  bool operator==(const Pile&) const = default;
};

// What is known of a command beyond its samples.
struct ProgramState {
  std::int64_t processes = 0;           // now
  std::int64_t processes_seen = 0;      // ever
  std::string runtime;                  // "python", "node" or the like, if the largest process is one
  std::string uncounted_because;        // empty if the counts stand for the program
  std::string frees_unknown_because;    // empty unless its figures contradict each other
  std::string heap_unread_because;      // as for a group
  std::int64_t proven_heap_growth = 0;  // of such heaps: the bytes a second that are surely no garbage
  // By runtime: the most by which the settings of one process let it have more garbage than usual.
  std::map<std::string, std::int64_t> tuned_garbage_bytes;
  std::vector<std::string> notes;
  std::string name;                  // of the largest process
  std::string first_name;            // of the one whose end is the cell's
  std::vector<ProcessGroup> groups;  // by their numbers
  std::string engine_client;         // its name, if little else is there
  CrashTally worker_crashes;
  std::vector<WorkerExits> worker_exits;
  std::optional<Recycling> recycling;
  std::optional<LockCycle> lock_cycle;
  std::int64_t stalled_ms = 0;  // how long it has done nothing for its load, if that is out of the ordinary
  Figure bytes_left_at_exit;    // by all of its processes, if it has ended by itself
  std::string stop_fault;       // a sentence, if it did not end when it was asked to

  int container_process = 0;  // of an image: the one from which the program descends

  // Of a trial that has done its work: of the load's runs, or else of the whole program. The CPU is the
  // program's.
  Figure work_wall_ns;
  Figure work_cpu_ns;
  bool could_not_pause = false;  // of a trial that was to be paused

  int own_port = 0;                           // of one that is driven, while it is seen to listen there
  std::map<std::string, std::string> places;  // of such a one: what each placeholder stands for

  Figure load_starts;  // unknown without a load
  Figure load_failures;
  std::string load_fault;  // a sentence, while the load keeps failing
  std::string load_output;
  std::vector<std::string> loads_not_run;  // since an earlier one has not ended
  std::vector<std::string> idle_loads;     // that give it no work, beside others that do
  Reach reach = Reach::unknown;
  int strangers_port = 0;

  // Of a process that is only watched.
  std::string allocator;          // of its largest process
  Figure memory_limit_bytes;      // its cgroup's, or else the host's memory
  Figure cgroup_bytes;            // what is charged against that limit
  std::int64_t memory_kills = 0;  // of its descendants, by the kernel
  std::int64_t last_memory_kill_ms = 0;
  std::int64_t earlier_age_ms = 0;  // when the watch began
  bool has_exited_cleanly = false;
  bool is_server = false;   // it has been seen to listen on a socket
  std::vector<Pile> piles;  // the largest first
  std::int64_t piles_span_ms = 0;

  bool operator==(const ProgramState&) const = default;
};

}  // namespace heapsoak
