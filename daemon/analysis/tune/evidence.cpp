#include "analysis/tune/evidence.hpp"

#include "analysis/measures.hpp"
#include "analysis/memory/memory_series.hpp"
#include "base/median.hpp"

namespace heapsoak::tune {
namespace {

constexpr std::uint64_t least_large_block = 32 * kib;
constexpr std::int64_t least_telling_bytes = 2 * mib;
// A rise of this much shows which candidates have it too, even if it is only the start of a long one.
constexpr double ample_rise = 16 * mib;

Sign sign_of_threads(const CellRecord& cell) {
  const bool has_several = std::ranges::any_of(cell.process.samples.all(), [](const Sample& each) {
    return each.threads.value_or(0) > each.processes.value_or(1);
  });
  if (has_several || cell.workload.threads > 1) return Sign::present;
  // A trace's or a pattern's threads can come and go between two looks.
  return cell.workload.has_calls() ? Sign::possible : Sign::absent;
}

Sign sign_of_large_blocks(const CellRecord& cell) {
  if (cell.counting == nullptr || !cell.counting->state.counts) return Sign::possible;
  const SizeCounts& sizes = cell.counting->state.counts->sizes;
  double large = 0;
  double all = 0;
  for (std::size_t size_class = 0; size_class < sizes.size(); ++size_class) {
    const double bytes =
        static_cast<double>(sizes[size_class]) * static_cast<double>(size_class_limit(size_class));
    all += bytes;
    large += size_class_limit(size_class) > least_large_block ? bytes : 0;
  }
  if (all == 0 || large > all / 10) return all == 0 ? Sign::possible : Sign::present;
  // What a module takes while it is set up is in no count.
  return large > 0 || cell.workload.has_calls() ? Sign::possible : Sign::absent;
}

Sign sign_of_free_memory(const CellResult& cell) {
  const Figure returned = cell.measures.purge_returned_bytes;
  const std::int64_t resident = cell.record.process.state.latest.resident_bytes.value_or(0);
  if (returned.value_or(0) > std::max(least_telling_bytes, resident / 10)) return Sign::present;
  const Figure waste = cell.measures.account.held_not_live;
  const std::int64_t peak = cell.measures.peak_resident_bytes.value_or(0);
  return waste && *waste + peak - resident < least_telling_bytes ? Sign::absent : Sign::possible;
}

}  // namespace

Sign sign_of(Symptom symptom, const CellResult& cell) {
  switch (symptom) {
    case Symptom::threads:
      return sign_of_threads(cell.record);
    case Symptom::large_blocks:
      return sign_of_large_blocks(cell.record);
    case Symptom::aligned_blocks:
      return cell.counts().aligned_allocations.value_or(0) > cell.counts().allocations.value_or(0) / 100
                 ? Sign::present
                 : Sign::possible;
    case Symptom::free_memory:
      return sign_of_free_memory(cell);
    case Symptom::none:
      break;
  }
  return Sign::possible;
}

bool is_leak(const Finding& finding) {
  return finding.kind == FindingKind::leak || finding.kind == FindingKind::resource_leak ||
         (finding.kind == FindingKind::off_heap_growth && finding.part != Part::copy_on_write);
}

bool blocks_tuning(const Finding& finding) {
  const bool has_failed = finding.kind == FindingKind::crash || finding.kind == FindingKind::hang ||
                          finding.kind == FindingKind::error;
  return has_failed || (is_leak(finding) && !finding.allowed);
}

Work work_of_calls(const CellRecord& cell) {
  const Sample& last = cell.process.state.latest;
  const auto calls = static_cast<double>(std::max<std::int64_t>(1, last.calls()));
  const std::int64_t step = std::max<std::int64_t>(cell.workload.traits.calls_per_lap, cell.workload.threads);
  Work work{.seconds_per_unit = std::max(1e-9, to_seconds(Duration(last.running_ns)) / calls),
            .most = cell.run.plan->calls.value_or(protocol::no_end),
            .step = step};
  if (cell.workload.rate) work.seconds_per_unit = std::max(work.seconds_per_unit, 1 / *cell.workload.rate);
  // The phases of a pattern that has been given its calls are one story, and a part of it tells another.
  if (cell.run.plan->calls == last.calls() && !cell.workload.traits.ages_differ_because.empty() &&
      !cell.workload.makes_laps())
    work.least = work.most;
  return work;
}

void bound_lengths(Work& work, const CellRecord& cell) {
  const Series resident = series_of_figure(cell.process.samples.all(), &Sample::resident_bytes);
  if (resident.empty()) return;
  const double ages_per_unit = cell.workload.has_calls() ? 1 : work.seconds_per_unit * 1000;
  const double rise =
      *median_of(std::span(resident).subspan(resident.size() / 2), &Point::value) - resident.front().value;
  if (rise > least_telling_bytes) {
    const auto shows = std::ranges::find_if(resident, [&](const Point& point) {
      return point.value - resident.front().value >= std::min(ample_rise, rise / 2);
    });
    work.least = std::max<std::int64_t>(work.least, std::llround(2.5 * shows->time / ages_per_unit));
  }
  const ProcessState& state = cell.process.state;
  if (state.end && state.end->kind == EndKind::memory_limit)
    work.most =
        std::clamp<std::int64_t>(std::llround(0.7 * static_cast<double>(state.latest.age) / ages_per_unit),
                                 std::min(work.least, work.most), work.most);
  work.least = std::min(work.least, work.most);
}

}  // namespace heapsoak::tune
