#pragma once

#include "base/inherited.hpp"
#include "record/run_record.hpp"

namespace heapsoak {

// How a process is run in a trial of `tune`, `compare` or `explain`. A command then has no probe.
struct TrialTerms {
  std::int64_t load_runs = 0;  // it ends once the load has run so often; 0 for never
  // The program is held still for a while, to see whether its work then takes longer.
  Duration pause_at{};
  Duration pause_for{};
  std::string preload;  // one of heapsoak's own libraries, or none
  std::map<std::string, std::string> variables;
  fs::path cgroup;  // that a command's program joins, and nothing else
  // Those that the variables name, and that a container must therefore have: to read, and to write in.
  fs::path script_folder;
  fs::path scratch_folder;
};

// How a program is run in an experiment of `isolate`. It gets no load but in a turn whose `until_call` is the
// number of one, counted from 1, which then runs once. Any other turn gives a reading at rest.
struct DriveTerms {
  int relay_port = 0;     // which loads are given in place of the program's, unless it is 0
  bool collects = false;  // a runtime's garbage, for each reading
};

// All that heapsoak-watcher is told.
struct WatchOrder {
  CommandPlan command;
  fs::path probe;      // in a trial, its preload
  fs::path allocator;  // empty for glibc
  std::map<std::string, std::string> allocator_env;
  std::uint64_t memory_limit = 0;
  Duration answer_timeout{};
  // What the program would have got in heapsoak's place. The watcher finds the descriptors in a row, after
  // its own.
  SignalState signals;
  std::vector<int> descriptors;
  bool wants_sites = true;
  std::vector<std::string> known_sites;
  fs::path private_folder;
  std::vector<std::string> engine;  // its program and flags, if there is an image
  bool is_preflight = false;        // then no load is started
  std::optional<TrialTerms> trial;
  std::optional<DriveTerms> drive;
  std::optional<ProcessPlan> process;  // in place of all the rest

  bool has_probe() const { return !trial && !command.is_judged_from_outside(); }
};

// What a command's watcher tells apart from samples.
struct WatchNews {
  ProgramState program;
  std::optional<std::vector<Site>> sites;
  KnownGrowth known;
  std::optional<ProcessEnd> end;
  Holdings holdings;
  std::optional<HeapProfile> profile;  // only if it is new
};

}  // namespace heapsoak
