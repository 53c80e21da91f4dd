#pragma once

#include "base/inherited.hpp"
#include "record/run_record.hpp"

namespace heapsoak {

// All that heapsoak-watcher is told.
struct WatchOrder {
  CommandPlan command;
  fs::path probe;
  fs::path allocator;  // empty for glibc
  std::map<std::string, std::string> allocator_env;
  std::uint64_t memory_limit = 0;
  Duration answer_timeout{};
  // What the program would have got in heapsoak's place. The watcher finds the descriptors in a row, after
  // its own.
  SignalState signals;
  std::vector<int> descriptors;
  bool wants_sites = true;
  bool is_preflight = false;  // then no load is started
};

// What a command's watcher tells apart from samples.
struct WatchNews {
  ProgramState program;
  std::optional<std::vector<Site>> sites;
  std::optional<ProcessEnd> end;
  Holdings holdings;
};

}  // namespace heapsoak
