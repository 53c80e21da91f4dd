#include "analysis/compare/result.hpp"

#include <fmt/core.h>

#include "analysis/compare/advice.hpp"
#include "analysis/compare/cells.hpp"
#include "analysis/compare/commands.hpp"
#include "analysis/compare/count_budget.hpp"
#include "analysis/compare/row.hpp"

namespace heapsoak::compare {
namespace {

void hold_against_baselines(std::vector<Row>& rows) {
  for (Row& row : rows) {
    const auto baseline = std::ranges::find_if(
        rows, [&](const Row& each) { return each.works() && each.wasm.has_value() == row.wasm.has_value(); });
    if (baseline == rows.end()) continue;
    row.baseline = &*baseline;
    if (row.baseline != &row) row.against_baseline = ratio_of(*row.heats, *baseline->heats, row.average);
  }
}

Variant summarise_variant(const Table& table, const WorkloadPlan& workload, const RunResult& run,
                          const Timings& timings) {
  Variant variant;
  for (const Row& row : table.rows) {
    if (&row.workload() != &workload) continue;
    variant.rows.push_back(&row);
    if (variant.first_working == nullptr && row.works()) variant.first_working = &row;
  }
  if (variant.first_working == nullptr) return variant;
  if (const std::optional<Gain> gain = best_gain(variant.rows, *variant.first_working)) {
    variant.better_allocator = gain->row;
    variant.least_allocator_share = 1 - gain->ratio.high;
  }
  if (const ProcessRecord* twin = variant.cell().record.counting)
    variant.budget = suggest_budget(twin->samples.all());
  if (std::ranges::none_of(variant.rows, &Row::failed))
    variant.checksums_agreed = checksums_compared(run, timings, variant.cell());
  return variant;
}

// A Wasm workload does the same work as the native one with its params. Failing that, the two baselines do.
const Variant* native_counterpart(const Table& table, const Variant& wasm) {
  const auto is_baseline = [](const Variant& each) {
    return each.first_working != nullptr && each.first_working->baseline == each.first_working;
  };
  const Variant* found = nullptr;
  int best_likeness = 0;
  for (const Variant& native : table.variants) {
    if (native.workload().has_linear_memory()) continue;
    const bool linked = wasm.workload().variant_of == native.workload().name ||
                        native.workload().variant_of == wasm.workload().name;
    const bool same_params = native.workload().params == wasm.workload().params;
    const bool both_baselines = is_baseline(native) && is_baseline(wasm);
    // Equal params say nothing if there are none, as when each variant is a file of its own.
    const int likeness =
        (same_params && (linked || !wasm.workload().params.empty()) ? 2 : 0) + (both_baselines ? 1 : 0);
    if (likeness > best_likeness) found = &native;
    best_likeness = std::max(best_likeness, likeness);
  }
  return found;
}

void cross(Table& table) {
  for (const Variant& wasm : table.variants) {
    const Variant* native = wasm.workload().has_linear_memory() ? native_counterpart(table, wasm) : nullptr;
    if (native == nullptr) continue;
    for (const Row* build : wasm.rows) {
      for (const Row* other : native->rows) {
        const std::optional<Ratio> ratio = ratio_of(*build->heats, *other->heats);
        if (ratio && build->works() && other->works()) table.crossings.push_back({build, other, *ratio});
      }
    }
  }
}

// The control is the first other table whose native original allocates nothing.
void find_controls(std::vector<Table>& tables) {
  const auto is_control = [](const Table& table) {
    return !table.crossings.empty() &&
           table.crossings.front().native->cell->measures.allocations_per_call == 0;
  };
  const auto control = std::ranges::find_if(tables, is_control);
  if (control == tables.end()) return;
  for (Table& table : tables) {
    if (&table == &*control) continue;
    for (Crossing& crossing : table.crossings) {
      const auto match = std::ranges::find_if(control->crossings, [&](const Crossing& each) {
        return each.native->allocator() == crossing.native->allocator();
      });
      if (match != control->crossings.end()) crossing.control = &*match;
    }
  }
}

void note_part_of_lap(CellResult& cell, const Heats& heats) {
  const auto lap = static_cast<std::uint64_t>(cell.record.workload.traits.calls_per_lap);
  if (lap == 0 || heats.empty() || heats.front().died()) return;
  const std::uint64_t timed = heats.front().steady_latency().count();
  if (timed >= lap) return;
  cell.notes.push_back(
      fmt::format("Each process was timed for only {} of a lap's {}. A longer run covers more.",
                  format_number(static_cast<double>(timed)), format_count(lap, "call")));
}

Table tabulate(const Family& family, RunResult& run, const Timings& timings) {
  Table table;
  table.name = family.name;
  for (const WorkloadPlan* workload : family.workloads) {
    for (CellResult& cell : run.cells) {
      if (&cell.record.workload != workload) continue;
      const Row& row = table.rows.emplace_back(measure_row(cell, timings_of(timings, cell.record).heats));
      note_part_of_lap(cell, *row.heats);
      if (!row.growing.empty()) {
        cell.notes.push_back(
            fmt::format("Its memory is still growing, so it is not recommended: {}.", row.growing));
      }
    }
  }
  hold_against_baselines(table.rows);
  for (const WorkloadPlan* workload : family.workloads)
    table.variants.push_back(summarise_variant(table, *workload, run, timings));
  cross(table);
  table.advice = advise(table);
  return table;
}

}  // namespace

CompareResult judge_comparison(const RunRecord& run, const Timings& timings, const tune::Tunings& commands) {
  CompareResult result{judge_cells(run, timings), {}};
  for (const Family& family : families_of(*run.plan))
    result.tables.push_back(tabulate(family, result.run, timings));
  find_controls(result.tables);
  std::ranges::transform(commands, std::back_inserter(result.commands), tabulate_command);
  return result;
}

}  // namespace heapsoak::compare
