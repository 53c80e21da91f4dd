#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/finding_kind.hpp"
#include "base/units.hpp"
#include "config/command_plan.hpp"
#include "config/kept_build.hpp"
#include "config/pattern/pattern_plan.hpp"
#include "config/trace_plan.hpp"

namespace heapsoak {

using Settings = std::map<std::string, std::string>;

struct AllocatorPlan {
  std::string name;
  std::string where;  // "file:line", or the flag that named it
  std::string base;   // the known allocator, or empty for a user's library
  fs::path library;   // empty for glibc
  Settings env;
  std::string version;               // empty until a worker has told it
  std::uint64_t library_digest = 0;  // once a soak has read it
  std::vector<fs::path> libraries;   // those that its trial loaded
  KeptBuild kept;
};

struct WasmPlan {
  // Each stands for an allocator, and its `library` is the module. That is empty if a driver finds its own.
  std::vector<AllocatorPlan> builds;
  // The counting build. Without one, a driver's twin runs a timed build, and counts only its glue.
  std::optional<AllocatorPlan> twin;
  fs::path driver;
  fs::path node;
};

enum class Schedule { rounds, free };

struct WorkloadPlan {
  std::string name;
  std::string where;
  std::string builtin;                         // empty for a user's module
  fs::path module;                             // empty for any other kind
  fs::path held_module;                        // the copy that workers load, once a soak has taken one
  std::string module_where;                    // or the place of whatever kind it is
  std::shared_ptr<const PatternPlan> pattern;  // null for a module, and in a stored run
  std::optional<CommandPlan> command;
  std::optional<WasmPlan> wasm;
  std::optional<TracePlan> trace;
  bool wants_sites = true;
  Settings params;
  std::vector<fs::path> input_paths;  // as configured
  std::string inputs_where;
  std::vector<fs::path> input_files;  // sorted
  std::uint64_t input_count = 0;
  std::uint32_t threads = 1;
  std::uint64_t arena_bytes = 64 * mib;
  std::optional<double> rate;
  // `reload_every` is one of these.
  std::optional<std::int64_t> reload_calls;
  std::optional<Duration> reload_interval;
  Schedule schedule = Schedule::rounds;
  std::string variant_of;
  std::map<std::string, double> budget;     // by the names in budget_measures; in bytes and seconds
  std::map<std::string, double> tolerance;  // by the names in tolerance_measures; as shares
  // By allocator name. The empty name stands for all.
  std::map<std::string, std::set<FindingKind>> allow;
  // Why the module's allocations cannot be counted; empty if they can.
  std::string uncountable_because;
  // Why a young process is no measure of an old one's speed; empty if it is.
  std::string ages_differ_because;
  // What the config asks of it, by name and with no path or secret, once a soak has read its inputs.
  Settings terms;
  std::vector<fs::path> libraries;  // those that its trial loaded
  KeptBuild kept;

  bool allows(const std::string& allocator, FindingKind kind) const;
  std::string program_word() const {
    return command && !command->words.empty() ? command->words.front() : "";
  }
  bool has_calls() const { return !command; }
  bool reloads_itself() const { return reload_calls || reload_interval; }
  const fs::path& module_to_load() const { return held_module.empty() ? module : held_module; }
  bool is_wasm() const { return wasm.has_value(); }
  // A free, unpaced cell goes at its own speed, so no twin would line up with it.
  bool counted_in_place() const {
    return !wasm && uncountable_because.empty() && schedule == Schedule::free && !rate;
  }
  bool has_twin() const {
    return wasm ? wasm->twin.has_value() : uncountable_because.empty() && !counted_in_place();
  }
};

struct Checks {
  bool budget = true;
  bool trend = true;
  bool regression = false;  // only where a baseline or a history is given
};

// A part of a run. Workload n of the whole, counted from 0, is in shard n modulo `count`.
struct Shard {
  std::uint64_t index = 0;
  std::uint64_t count = 1;
  std::vector<std::string> workloads;  // of all shards
  Settings terms;                      // what flags and the host can make differ between shards, and must not
};

struct ListenAddress {
  std::string host = "127.0.0.1";
  std::uint16_t port = 19743;
  bool asked_for = false;  // the default may move to a free port

  bool operator==(const ListenAddress&) const = default;
};

// Everything that a run needs, checked.
struct Plan {
  fs::path config_file;
  std::string config_text;
  bool serving = false;
  // The run ends at whichever comes first.
  std::optional<Duration> duration;
  std::optional<std::int64_t> calls;
  bool duration_is_default = false;
  // Whether a command is started once before the soak, to see that it becomes ready.
  bool tries_commands = true;
  std::uint64_t seed = 1;
  unsigned jobs = 1;
  std::uint64_t memory_limit = 0;
  Duration call_timeout = std::chrono::seconds(60);
  double min_growth = 0.03;
  Duration window = std::chrono::hours(24);
  Checks checks;
  std::optional<Shard> shard;
  bool is_selection = false;  // --workloads or --allocators has left cells out
  std::optional<ListenAddress> listen = ListenAddress{};
  std::vector<AllocatorPlan> allocators;  // of every workload that is not WebAssembly
  std::vector<WorkloadPlan> workloads;

  // One for each of the workload's cells.
  const std::vector<AllocatorPlan>& allocators_of(const WorkloadPlan& workload) const {
    return workload.wasm ? workload.wasm->builds : allocators;
  }
  // `allocators` and then the builds, with each name once.
  std::vector<const AllocatorPlan*> distinct_allocators() const;
  std::size_t cell_count() const;
};

enum class MeasureUnit { count, bytes, seconds };

struct BudgetMeasure {
  std::string_view name;
  MeasureUnit unit;
};

inline constexpr std::array<BudgetMeasure, 7> budget_measures{
    {{"allocations_per_call", MeasureUnit::count},
     {"max_allocations_per_call", MeasureUnit::count},
     {"bytes_per_call", MeasureUnit::bytes},
     {"peak_resident", MeasureUnit::bytes},
     {"p50", MeasureUnit::seconds},
     {"p99", MeasureUnit::seconds},
     {"p999", MeasureUnit::seconds}}};

inline constexpr std::array<std::string_view, 6> tolerance_measures{
    "allocations_per_call", "bytes_per_call", "live_blocks_per_call",
    "live_bytes_per_call",  "resident",       "time"};

// "for 8.00 h", "for 200 calls each", or "until stopped".
std::string describe_length(const Plan& plan);

// Parsers shared by config keys and flags. They throw an Error that quotes the text.
std::int64_t parse_calls(std::string_view text);
Duration parse_run_length(std::string_view text);
std::uint64_t parse_memory_limit(std::string_view text);
Shard parse_shard(std::string_view text);
std::optional<ListenAddress> parse_listen(std::string_view text);  // nothing for "off"

// The names of a table's rows.
template <typename Table>
std::vector<std::string> names_of(const Table& table) {
  std::vector<std::string> names;
  names.reserve(table.size());
  for (const auto& row : table) names.emplace_back(row.name);
  return names;
}

}  // namespace heapsoak
