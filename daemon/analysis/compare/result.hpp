#pragma once

#include "analysis/compare/families.hpp"
#include "analysis/compare/statistics.hpp"
#include "analysis/result.hpp"
#include "analysis/tune/proof.hpp"

// What a comparison means. Times are in seconds, and a plain figure is the median of the fresh processes.
namespace heapsoak::compare {

struct WasmCosts {
  std::optional<double> module_bytes;
  std::optional<double> module_gzip_bytes;
  std::optional<double> compile_seconds;
  std::optional<double> instantiate_seconds;
  std::optional<double> initial_memory_bytes;
  std::optional<double> growth_steps;
  std::optional<double> growth_seconds;
  std::optional<double> boundary_seconds;
  std::optional<double> boundary_share;
  std::optional<double> boundary_allocations_per_call;
};

// One cell.
struct Row {
  const CellResult* cell = nullptr;
  const Heats* heats = nullptr;
  std::optional<Estimate> median;
  std::optional<Estimate> mean;
  Average average = Average::median;  // by which rows are compared
  std::optional<Estimate> time;       // that one of the two
  // The row that it is held against: the first that works, among the native rows or among the Wasm ones.
  const Row* baseline = nullptr;
  std::optional<Ratio> against_baseline;
  std::optional<Estimate> first_call;
  std::optional<double> warm_up_calls;
  std::optional<double> warm_up_page_faults;
  std::optional<double> page_faults_per_call;  // after warm-up
  std::optional<double> high_water_bytes;
  std::optional<WasmCosts> wasm;
  bool failed = false;  // it died, a call failed, or its results are not the original's
  std::string growing;  // a clause that says what still grows; empty if nothing does

  const WorkloadPlan& workload() const { return cell->record.workload; }
  const std::string& allocator() const { return cell->record.allocator.name; }
  bool works() const { return time && !failed; }
  bool may_be_recommended() const { return works() && growing.empty(); }
  // "parse on glibc"
  std::string name() const { return workload().name + " on " + allocator(); }
};

struct CountBudget {
  std::int64_t allocations_per_call = 0;
  std::int64_t max_allocations_per_call = 0;
  std::int64_t from_calls = 0;  // in a shorter run, the first calls may weigh more
};

// One workload of a family, over all its allocators.
struct Variant {
  std::vector<const Row*> rows;
  const Row* first_working = nullptr;
  // The fastest allocator that beats that of `first_working`, and the least share of a call that it saves.
  const Row* better_allocator = nullptr;
  std::optional<double> least_allocator_share;
  std::optional<CountBudget> budget;
  std::int64_t checksums_agreed = 0;  // with another cell's

  const CellResult& cell() const { return *(first_working != nullptr ? first_working : rows.front())->cell; }
  const WorkloadPlan& workload() const { return rows.front()->workload(); }
};

// The same work in Wasm and natively.
struct Crossing {
  const Row* wasm = nullptr;
  const Row* native = nullptr;
  Ratio ratio;
  const Crossing* control = nullptr;  // of work that allocates nothing, under the same native allocator
};

enum class AdviceKind {
  faster_allocator,
  fewer_allocations,
  cheaper_boundary,
  faster_variant,
  fastest,
  presized_memory,
  keep_allocator,
  not_the_allocator,
  undecided,
};

inline constexpr std::array<std::string_view, 9> advice_names{
    "faster_allocator", "fewer_allocations", "cheaper_boundary",  "faster_variant", "fastest",
    "presized_memory",  "keep_allocator",    "not_the_allocator", "undecided"};

struct Advice {
  AdviceKind kind = AdviceKind::undecided;
  std::string message;
  const Row* recommends = nullptr;
};

// A family's figures. Its parts point to each other, so it can be moved but not copied.
struct Table {
  Table() = default;
  Table(Table&&) = default;

  std::string name;
  std::vector<Row> rows;
  std::vector<Variant> variants;
  std::vector<Crossing> crossings;
  std::vector<Advice> advice;

  bool is_by_mean() const { return !rows.empty() && rows.front().average == Average::mean; }
};

// A command under one allocator. Its ratios are to the first allocator's times.
struct CommandRow {
  std::string allocator;
  std::optional<tune::Figures> figures;
  std::optional<Ratio> wall_ratio;
  std::optional<Ratio> cpu_ratio;
  std::string failure;  // a clause that follows "the process"
};

struct CommandTable {
  std::string name;
  tune::WorkUnit unit = tune::WorkUnit::milliseconds;
  std::int64_t length = 0;  // of each run
  std::vector<CommandRow> rows;
  Advice advice;
  std::string recommends;
};

// It refers to its record and timings, and so must not outlive them.
struct CompareResult {
  RunResult run;
  std::vector<Table> tables;
  std::vector<CommandTable> commands;
};

CompareResult judge_comparison(const RunRecord& run, const Timings& timings,
                               const tune::Tunings& commands = {});

}  // namespace heapsoak::compare
