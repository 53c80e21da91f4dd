#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "config/workload_plan.hpp"

namespace heapsoak {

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
  std::optional<Duration> longest_duration;  // up to which it goes on while more time could settle a cell
  bool seeks_growth = false;                 // then it goes on up to that while nothing is found, too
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
  std::vector<AllocatorPlan> allocators;  // of the workloads that have no builds
  std::vector<WorkloadPlan> workloads;
  // Of a soak: what stands for each service of a host, and gives it a workload while it runs. Only the second
  // is stored.
  std::vector<WorkloadPlan> hosts;
  bool finds_services = false;

  // One for each of the workload's cells.
  const std::vector<AllocatorPlan>& allocators_of(const WorkloadPlan& workload) const {
    return workload.builds               ? workload.builds->timed
           : workload.allocators.empty() ? allocators
                                         : workload.allocators;
  }
  // Leaves each workload that `narrows` picks with the first of its allocators.
  void keep_first_allocator(const std::function<bool(const WorkloadPlan&)>& narrows);
  // Makes `allocators` all that the workloads' own lists have, if they have any.
  void gather_allocators();
  // `allocators` and then the builds, with each name once.
  std::vector<const AllocatorPlan*> distinct_allocators() const;
  std::size_t cell_count() const;
};

// A plan that can be read, or replaced whole, and never changed. References to it outlast a replacement.
class CheckedPlan {
 public:
  CheckedPlan(Plan plan = {}) : plan_(std::move(plan)) {}
  const Plan* operator->() const { return &plan_; }
  const Plan& operator*() const { return plan_; }

 private:
  Plan plan_;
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
