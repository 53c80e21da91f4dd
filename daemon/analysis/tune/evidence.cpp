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

double age_at_reaching(const Series& series, double value) {
  return std::ranges::find_if(series, [&](const Point& point) { return point.value >= value; })->time;
}

// The age from which a figure shows enough of the level at which it ends; 0 if that is nothing to speak of.
double age_of_showing(const Series& series) {
  if (series.empty()) return 0;
  const double start = series.front().value;
  const double rise = *median_of(std::span(series).subspan(series.size() * 3 / 4), &Point::value) - start;
  if (rise <= least_telling_bytes) return 0;
  // Of a rise that comes at one stroke, what was there before tells nothing.
  const double half = age_at_reaching(series, start + rise / 2);
  const bool is_sudden = age_at_reaching(series, start + rise / 4) > 0.75 * half;
  return is_sudden ? half : age_at_reaching(series, start + std::min(ample_rise, rise / 2));
}

double age_of_peak(std::span<const Sample> samples) {
  Series peaks;
  for (const Sample& each : samples) {
    if (each.peak_resident_bytes)
      peaks.push_back(
          {static_cast<double>(each.age),
           static_cast<double>(*each.peak_resident_bytes + each.unmapped_shared_bytes.value_or(0))});
  }
  if (peaks.empty()) return 0;
  const double highest = std::ranges::max(peaks, {}, &Point::value).value;
  return age_at_reaching(peaks, std::min(0.9 * highest, highest - least_telling_bytes));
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

bool blocks_tuning(const Finding& finding, Goal goal) {
  const bool has_failed = finding.kind == FindingKind::crash || finding.kind == FindingKind::hang ||
                          finding.kind == FindingKind::error;
  return has_failed || (is_leak(finding) && (!finding.allowed || goal == Goal::peak));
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

void bound_lengths(Work& work, const CellRecord& cell, Goal goal) {
  const std::span<const Sample> samples = cell.process.samples.all();
  const Series resident = series_of_figure(samples, &Sample::resident_bytes);
  if (resident.empty()) return;
  const double ages_per_unit = cell.workload.has_calls() ? 1 : work.seconds_per_unit * 1000;
  // Memory that is freed late becomes waste with no rise at all.
  const Series waste =
      cell.counting == nullptr
          ? Series()
          : less_multiple_of(series_of_figure(samples, &Sample::held_bytes), 1,
                             series_of_figure(cell.counting->samples.all(), &Sample::live_bytes));
  // A size is taken from the later half of a trial.
  const double shows = goal == Goal::peak
                           ? std::max(2.5 * age_of_showing(resident), 1.25 * age_of_peak(samples))
                           : 2.5 * std::max(age_of_showing(resident), age_of_showing(waste));
  work.least = std::max<std::int64_t>(work.least, std::llround(shows / ages_per_unit));
  const ProcessState& state = cell.process.state;
  if (state.end && state.end->kind == EndKind::memory_limit)
    work.most =
        std::clamp<std::int64_t>(std::llround(0.7 * static_cast<double>(state.latest.age) / ages_per_unit),
                                 std::min(work.least, work.most), work.most);
  work.least = std::min(work.least, work.most);
}

}  // namespace heapsoak::tune
