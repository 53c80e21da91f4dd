#include "analysis/restarts/earlier_processes.hpp"

#include "analysis/verdict/cases.hpp"
#include "analysis/verdict/thresholds.hpp"

#include <fmt/core.h>

namespace heapsoak {
namespace {

Histogram sum_of(const Histogram& first, const Histogram& second) {
  if (first.buckets.empty()) return second;
  std::array<std::uint64_t, latency_bucket_count> counts{};
  for (const Histogram* each : {&first, &second}) {
    for (const BucketCount& entry : each->buckets) counts.at(entry.bucket) += entry.count;
  }
  return Histogram::from_dense(counts, first.total_ticks + second.total_ticks);
}

void add_counts_to(Totals& totals, const CellRecord& cell) {
  if (const auto& counts = cell.process.state.counts; counts && counts->sample.allocations) {
    totals.counted_calls += counts->sample.age;
    totals.allocations += counts->sample.allocations;
    totals.frees += counts->sample.frees;
    totals.allocated_bytes += counts->sample.allocated_bytes;
  }
  if (cell.counting == nullptr || !cell.counting->state.counts) return;
  const Counts& sized = *cell.counting->state.counts;
  totals.sized_bytes += sized.sample.allocated_bytes;
  for (std::size_t index = 0; index < size_class_count; ++index) totals.sizes[index] += sized.sizes[index];
}

bool is_trend(FindingKind kind) { return kind <= FindingKind::slowdown; }

bool still_stands(const CarriedFinding& carried, const CellResult& result) {
  const CellRecord& cell = result.record;
  const Plan& plan = *cell.run.plan;
  const Finding& finding = carried.finding;
  const Duration age = age_of(cell).value_or(Duration{});
  const auto is_same = [&](const Finding& own) {
    return !own.before_restart && own.kind == finding.kind && own.measure == finding.measure &&
           !own.is_advisory;
  };
  if (std::ranges::any_of(result.findings, is_same)) return false;
  if (!cell.run.remembers(carried.quiet + age)) return false;
  if (is_trend(finding.kind))
    return result.trends && (plan.serving || cell.workload.traits.is_only_watched || age <= carried.age ||
                             !result.trends->doubts.empty());
  if (finding.kind != FindingKind::budget) return finding.kind != FindingKind::regression;
  // A budget that has been changed since is judged afresh.
  const auto limit = cell.workload.budget.find(finding.measure);
  return plan.checks.budget && limit != cell.workload.budget.end() && limit->second == finding.limit;
}

// Unlike a life that was only too short to be judged.
bool may_have_grown(const TrendJudgement& trends) {
  return std::ranges::any_of(trends.decisions, [](const Decision& each) {
    return each.outcome == Outcome::inconclusive && each.rule->claim == Claim::level &&
           each.measurement.threshold && each.measurement.measured >= each.measurement.threshold;
  });
}

Measurement share_of_time(const CellRecord& cell, std::int64_t running_ns) {
  const ProcessState& state = cell.process.state;
  const std::int64_t whole =
      std::max<std::int64_t>(state.past.totals.running_ns + state.latest.running_ns, 1);
  return {Unit::ratio, static_cast<double>(running_ns) / static_cast<double>(whole),
          threshold::share_of_lives_in_doubt};
}

void doubt_earlier_lives(ClosingCase& it) {
  const EarlierProcesses& past = it.cell.process.state.past;
  if (!past.open_doubt.empty()) return it.doubt("Before a restart: " + past.open_doubt);
  const Measurement share = share_of_time(it.cell, past.running_ns_in_doubt);
  if (share.measured >= share.threshold) it.doubt("Before a restart: " + past.doubt_of_growth, share);
}

}  // namespace

std::optional<Duration> age_of(const CellRecord& cell) {
  const SampleStretch* first = cell.process.sample_timeline.first();
  if (first == nullptr) return std::nullopt;
  const ProcessState& state = cell.process.state;
  const Duration now = state.end ? Duration(state.latest.time_ns) : cell.run.elapsed;
  return std::max(Duration{}, now - Duration(first->time_ns));
}

Totals totals_of(const CellRecord& cell) {
  const ProcessState& state = cell.process.state;
  Totals totals = state.past.totals;
  if (cell.workload.has_calls()) totals.calls += state.latest.calls();
  totals.failed_calls += state.latest.failed_calls;
  totals.skipped_calls += state.latest.skipped_calls;
  totals.running_ns += state.latest.running_ns;
  totals.minor_faults += state.latest.minor_faults;
  totals.major_faults += state.latest.major_faults;
  if (const Figure peak = state.latest.peak_resident_bytes)
    totals.peak_resident_bytes = std::max(*peak, totals.peak_resident_bytes.value_or(0));
  if (cell.workload.traits.is_only_watched && state.program)
    totals.memory_kills +=
        state.program->memory_kills + (state.end && state.end->kind == EndKind::memory_limit ? 1 : 0);
  totals.latency = sum_of(totals.latency, state.latency);
  add_counts_to(totals, cell);
  for (const auto count :
       {&ReloadCounts::done, &ReloadCounts::failed, &ReloadCounts::not_unloaded, &ReloadCounts::took_ns})
    totals.reloads.*count += state.reloads.counts.*count;
  return totals;
}

bool has_older_process(const CellRecord& cell) {
  return !cell.run.plan->serving &&
         cell.process.state.past.longest_judged > age_of(cell).value_or(Duration{});
}

bool defers_to_older_process(const CellRecord& cell, const TrendJudgement& trends) {
  if (!has_older_process(cell)) return false;
  // Each life of a watched process has its own load, and perhaps its own build.
  const Measurement share = share_of_time(cell, cell.process.state.latest.running_ns);
  return !cell.workload.traits.is_only_watched ||
         (trends.findings.empty() && (!may_have_grown(trends) || share.measured < share.threshold));
}

void rules::older_process(ClosingCase& it) {
  if (!it.result.trends || !defers_to_older_process(it.cell, *it.result.trends)) return;
  const double seconds = to_seconds(it.cell.process.state.past.longest_judged);
  it.note(fmt::format("Its trends were judged on an earlier process, which ran for longer: {}.",
                      format_seconds(seconds)),
          {Unit::seconds, seconds});
}

// In a daemon each stands until the cell has run for a window without it.
void rules::before_restart(ClosingCase& it) {
  const EarlierProcesses& past = it.cell.process.state.past;
  if (past.restarts > 0) {
    it.note(fmt::format("It has been started again {}{}. "
                        "Its counters and its peak cover every process, and the other figures the latest.",
                        it.cell.workload.traits.found_by.empty() ? "" : "at least ",
                        past.restarts == 1 ? "once" : format_count(past.restarts, "time")),
            in_counts(past.restarts));
  }
  if (!it.cell.run.plan->serving) doubt_earlier_lives(it);
  for (const CarriedFinding& carried : past.findings) {
    if (still_stands(carried, it.result)) it.fail(carried.finding);
  }
}

EarlierProcesses earlier_processes_after(const CellResult& cell, const Fingerprint& next) {
  const ProcessState& state = cell.record.process.state;
  EarlierProcesses past{.restarts = state.past.restarts + (state.started ? 1 : 0),
                        .totals = cell.measures.totals};
  if (state.fingerprint != next) {
    past.totals.peak_resident_bytes = {};
    return past;
  }
  const Duration age = age_of(cell.record).value_or(Duration{});
  const bool was_judged =
      cell.trends && (cell.trends->doubts.empty() || cell.trends->memory == Trend::rising);
  past.longest_judged = std::max(state.past.longest_judged, was_judged ? age : Duration{});
  past.growth_bound_bytes_per_hour = past.longest_judged > state.past.longest_judged
                                         ? cell.trends->growth_bound_bytes_per_hour
                                         : state.past.growth_bound_bytes_per_hour;
  past.open_doubt =
      cell.trends && !cell.trends->open_doubt.empty() ? cell.trends->open_doubt : state.past.open_doubt;
  past.running_ns_in_doubt = state.past.running_ns_in_doubt;
  past.doubt_of_growth = state.past.doubt_of_growth;
  if (cell.trends && may_have_grown(*cell.trends)) {
    past.running_ns_in_doubt += state.latest.running_ns;
    past.doubt_of_growth = std::ranges::find(cell.trends->doubts, Claim::level, &Doubt::claim)->text;
  }
  for (Finding finding : cell.findings) {
    if (std::exchange(finding.before_restart, true)) continue;
    if (!finding.growth) finding.message.insert(0, "Before a restart: ");
    finding.seconds_to_limit.reset();
    finding.forecast.clear();
    finding.unaffected_allocators.clear();
    past.findings.push_back({std::move(finding), age});
  }
  for (const CarriedFinding& carried : state.past.findings) {
    if (still_stands(carried, cell))
      past.findings.push_back({carried.finding, carried.age, carried.quiet + age});
  }
  return past;
}

}  // namespace heapsoak
