#include "analysis/compare/cells.hpp"

#include <fmt/core.h>

#include "analysis/judge.hpp"
#include "analysis/measures.hpp"

namespace heapsoak::compare {
namespace {

Histogram pooled_latency(const Heats& heats) {
  std::array<std::uint64_t, latency_bucket_count> counts{};
  std::uint64_t total_ticks = 0;
  for (const HeatProcess& process : heats) {
    const Histogram steady = process.steady_latency();
    total_ticks += steady.total_ticks;
    for (const BucketCount& entry : steady.buckets) counts.at(entry.bucket) += entry.count;
  }
  return Histogram::from_dense(counts, total_ticks);
}

Judgement judge_as_it_is(const CellRecord& cell, const Measures& measures) {
  Judgement judgement;
  CellCase now{{cell, judgement}, measures};
  apply_rules(now);
  return judgement;
}

// A fault that the pilot did not meet may show in any later process.
void add_failures_of_heats(const Heats& heats, CellResult& result) {
  const CellRecord& cell = result.record;
  for (const HeatProcess& each : heats) {
    const ProcessRecord process{.state = each.last};
    for (Finding& finding :
         judge_as_it_is({cell.run, cell.workload, cell.allocator, process, nullptr}, {}).findings) {
      if (!result.has(finding.kind)) result.findings.push_back(std::move(finding));
    }
    if (each.died()) result.state = CellState::failed;
  }
}

CellResult judge_compared_cell(const CellRecord& cell, const Heats& heats) {
  const ProcessState& pilot = cell.process.state;
  CellResult result{.record = cell, .state = state_of(pilot), .measures = measure(cell)};
  result.measures.latency = summarise_latency(pooled_latency(heats), cell.run.clock);
  const Judgement pilots = judge_as_it_is(cell, result.measures);
  result.findings = pilots.findings;
  result.decisions = pilots.decisions;
  for (const Doubt& doubt : pilots.doubts) {
    if (doubt.claim == Claim::budget) result.notes.push_back(doubt.text);
    // A command is compared in trials, and has no pilot.
    if (doubt.claim != Claim::budget && cell.workload.has_calls()) result.doubts.push_back(doubt);
  }
  add_failures_of_heats(heats, result);
  if (!cell.workload.has_calls()) return result;
  if (!cell.workload.is_countable()) {
    result.notes.push_back(
        fmt::format("Allocations are not counted: {}.", cell.workload.traits.uncountable_because));
  } else if (const auto& end = cell.counting->state.end; end && end->is_failure()) {
    result.notes.push_back(fmt::format("The counting twin {}.", end->cause));
  }
  return result;
}

// The cells of a family that have checksums of the same calls as this one, in order, itself among them.
// Each thread has its own state, so a number of threads is a different sequence of results.
std::vector<const CellResult*> cells_with_like_checksums(const RunResult& result, const Timings& timings,
                                                         const CellResult& cell) {
  std::vector<const CellResult*> alike;
  for (const Family& family : families_of(*result.record.plan)) {
    if (!family.holds(cell.record.workload)) continue;
    for (const WorkloadPlan* workload : family.workloads) {
      for (const CellResult& other : result.cells) {
        if (&other.record.workload == workload && workload->threads == cell.record.workload.threads &&
            !timings_of(timings, other.record).checksums.empty())
          alike.push_back(&other);
      }
    }
  }
  return alike;
}

void check_results(const RunResult& result, const Timings& timings, CellResult& cell) {
  const std::vector<const CellResult*> alike = cells_with_like_checksums(result, timings, cell);
  if (alike.empty()) return;
  const auto& own = timings_of(timings, cell.record).checksums;
  if (own.empty() && cell.record.process.state.latest.calls() > 0)
    cell.notes.emplace_back("It gives no checksum, so its results are not checked.");
  // A cell whose own calls fail is no measure of the others.
  const auto sound = std::ranges::find_if(
      alike, [](const CellResult* each) { return each->record.process.state.latest.failed_calls == 0; });
  if (sound == alike.end()) return;
  const CellRecord& original = (*sound)->record;
  for (const auto& [calls, expected] : timings_of(timings, original).checksums) {
    const auto found = own.find(calls);
    if (found == own.end() || found->second == expected) continue;
    cell.findings.push_back(
        {.kind = FindingKind::error,
         .message = fmt::format("After call {} its checksum is {:#x}, and that of {} on {} is {:#x}.",
                                format_count(calls), found->second, original.workload.name,
                                original.allocator.name, expected),
         .advice = &original.workload == &cell.record.workload
                       ? "A checksum must not depend on addresses, the clock or uninitialised memory."
                       : "A variant must give the same results as its original."});
    return;
  }
}

}  // namespace

const CellTimings& timings_of(const Timings& timings, const CellRecord& cell) {
  static const CellTimings none;
  const auto found = timings.find(cell.process.id);
  return found != timings.end() ? found->second : none;
}

std::int64_t checksums_compared(const RunResult& result, const Timings& timings, const CellResult& cell) {
  const auto& own = timings_of(timings, cell.record).checksums;
  const std::vector<const CellResult*> alike = cells_with_like_checksums(result, timings, cell);
  const auto other = std::ranges::find_if(alike, [&](const CellResult* each) { return each != &cell; });
  if (other == alike.end()) return 0;
  const auto& others = timings_of(timings, (*other)->record).checksums;
  return std::ranges::count_if(own, [&](const auto& entry) { return others.contains(entry.first); });
}

RunResult judge_cells(const RunRecord& run, const Timings& timings) {
  const bool complete = run.state == RunState::completed;
  RunResult result{.record = run, .verdict = complete ? Verdict::pass : Verdict::inconclusive};
  for (const CellRecord& cell : cells_of(run))
    result.cells.push_back(judge_compared_cell(cell, timings_of(timings, cell).heats));
  for (CellResult& cell : result.cells) {
    check_results(result, timings, cell);
    if (!complete) cell.doubts = {{Claim::worked, "The comparison did not run to its end."}};
    settle_verdict(cell, {});
    if (cell.verdict == Verdict::fail) result.verdict = Verdict::fail;
  }
  return result;
}

}  // namespace heapsoak::compare
