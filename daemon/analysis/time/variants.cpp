#include "analysis/time/variants.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace heapsoak {
namespace {

constexpr std::uint64_t fewest_timed_calls = 100;

// A time over unlike phases, failed calls or a handful of calls is no figure to divide by.
bool has_steady_times(const CellResult& cell) {
  const ProcessState& state = cell.record.process.state;
  return cell.record.workload.traits.ages_differ_because.empty() && cell.state != CellState::failed &&
         state.latest.failed_calls == 0 && state.latency.count() >= fewest_timed_calls &&
         cell.measures.latency.p50 > 0;
}

std::string ratio_of(double time, double other_time) {
  const double ratio = time / other_time;
  return ratio < 9.95 ? fmt::format("{:#.2g}", ratio) : fmt::format("{:.0f}", ratio);
}

}  // namespace

void note_variants_times(std::span<CellResult> cells) {
  for (CellResult& cell : cells) {
    const WorkloadPlan& workload = cell.record.workload;
    if (workload.variant_of.empty() || !has_steady_times(cell)) continue;
    const auto original = std::ranges::find_if(cells, [&](const CellResult& other) {
      return other.record.workload.name == workload.variant_of &&
             other.record.allocator.name == cell.record.allocator.name &&
             other.record.workload.builds.has_value() == workload.builds.has_value();
    });
    // Counting in place adds to one side's time.
    if (original == cells.end() || !has_steady_times(*original) ||
        original->record.workload.counted_in_place() != workload.counted_in_place()) {
      continue;
    }
    // The mean is what a program pays in all, and the median is what a busy machine disturbs least.
    const LatencySummary& own = cell.measures.latency;
    const LatencySummary& other = original->measures.latency;
    cell.notes.push_back(
        fmt::format("Against {}, a call took {} times as long on average, and {} times at the median.",
                    workload.variant_of, ratio_of(*own.mean, *other.mean), ratio_of(*own.p50, *other.p50)));
  }
}

}  // namespace heapsoak
