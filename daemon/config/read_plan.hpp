#pragma once

#include "base/machine.hpp"
#include "config/plan.hpp"

namespace heapsoak {

inline constexpr std::size_t most_cells = 1000;

// What the command line puts in place of the config's own values.
struct Overrides {
  std::optional<Duration> duration;
  std::optional<std::int64_t> calls;
  std::optional<std::string> allocators;  // names between commas
  std::optional<std::string> workloads;
  std::optional<std::string> first_allocator;  // it is added if it is not there
  std::optional<std::uint64_t> memory_limit;
  std::optional<Shard> shard;
  bool serving = false;
  // For a daemon's reload, where a broken build must not make the whole config bad.
  bool leaves_modules_unread = false;
};

// What a config says, before files are looked at. Defaults that depend on the machine are 0 or empty.
Plan parse_config(const std::string& text, const fs::path& file);
Plan read_config(const fs::path& file);

// Applies the overrides, looks at the files, and fills in the defaults that depend on the machine.
Plan complete_plan(Plan plan, const Overrides& overrides, const Machine& machine,
                   const fs::path& private_folder);

// Of a plan that has only been read. `names` are as for --workloads.
void keep_workloads(const std::string& names, Plan& plan);

// Throws an Error if a soak of the plan would ask of a workload what it cannot do.
void check_for_soak(const Plan& plan);

// For a job that must start its workloads itself. Throws an Error if no other is left.
void leave_out_watched(Plan& plan, std::vector<std::string>& warnings);

}  // namespace heapsoak
