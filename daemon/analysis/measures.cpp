#include "analysis/measures.hpp"

#include <cmath>

#include "analysis/restarts/earlier_processes.hpp"
#include "analysis/time/warm_up.hpp"

namespace heapsoak {
namespace {

// As checkpoints count them. For WebAssembly that is one for every 4 KiB of linear memory that is touched.
std::int64_t faults_so_far(const CellRecord& cell) {
  const std::span<const Sample> samples = cell.process.samples.all();
  if (cell.workload.has_linear_memory())
    return samples.empty() ? 0 : samples.back().touched_bytes.value_or(0) / 4096;
  const Sample& latest = cell.process.state.latest;
  return latest.minor_faults.value_or(0) + latest.major_faults.value_or(0);
}

void measure_latency(const CellRecord& cell, Measures& measures) {
  const ProcessState& state = cell.process.state;
  const LatencyCheckpoint now{state.latest.age, faults_so_far(cell), state.latency};
  const LatencyCheckpoint none;
  const std::int64_t cold_until =
      state.wasm ? state.wasm->last_growth_call.value_or(0) : cell.workload.traits.calls_per_lap;
  const LatencyCheckpoint* found = find_warm_up_end(cell.process.checkpoints, now, cold_until);
  const LatencyCheckpoint& end = found != nullptr ? *found : none;
  measures.warm_up_calls = end.calls;
  measures.warm_up_latency = summarise_latency(end.latency, cell.run.clock);
  measures.latency = summarise_latency(steady_latency(cell.process, end.calls), cell.run.clock);
}

Sample counts_in_period(const CellRecord& cell) {
  const ProcessState& state = cell.process.state;
  Sample counts = state.counts.value_or(Counts{}).sample;
  if (cell.counting == nullptr) return counts;
  const ProcessState& counting = cell.counting->state;
  if (counting.fingerprint.build != state.fingerprint.build) return {};
  if (!counting.period) return counts;
  const Sample& start = counting.period->start;
  // A cell that lags behind its twin has swapped at an earlier call.
  if (counts.age <= start.age) counts = counting.counts.value_or(Counts{}).sample;
  if (!counts.allocations) return {};
  counts.age -= start.age;
  counts.skipped_calls -= start.skipped_calls;
  for (const auto count : {&Sample::allocations, &Sample::allocated_bytes, &Sample::skipped_allocations,
                           &Sample::skipped_allocated_bytes})
    counts.*count = *(counts.*count) - *(start.*count);
  return counts;
}

// The kernel's peak covers the whole process, so under an earlier build's peak only samples tell.
Figure peak_in_period(const ProcessRecord& process) {
  const ProcessState& state = process.state;
  if (!state.period || state.latest.peak_resident_bytes != state.period->start.peak_resident_bytes)
    return state.latest.peak_resident_bytes;
  std::int64_t peak = state.latest.resident_bytes.value_or(0);
  for (const Sample& sample : process.samples.all()) peak = std::max(peak, sample.resident_bytes.value_or(0));
  return peak;
}

}  // namespace

std::optional<double> figure_for_budget(std::string_view name, const Measures& measures) {
  if (name == "allocations_per_call") return measures.allocations_per_call;
  if (name == "max_allocations_per_call") return measures.max_allocations_per_call.number();
  if (name == "bytes_per_call") return measures.bytes_per_call;
  if (name == "peak_resident") return measures.peak_resident_bytes.number();
  if (name == "p50") return measures.latency.p50;
  return name == "p99" ? measures.latency.p99 : measures.latency.p999;
}

LatencySummary summarise_latency(const Histogram& histogram, const CallClock& clock) {
  if (histogram.buckets.empty()) return {};
  const double tick = clock.seconds_per_tick;
  const double mean = *histogram.mean();
  // The mean is exact and the rest are the middles of buckets, so it could exceed the maximum.
  return {.mean = mean * tick,
          .p50 = *histogram.quantile(0.5) * tick,
          .p99 = *histogram.quantile(0.99) * tick,
          .p999 = *histogram.quantile(0.999) * tick,
          .max = std::max(mean, *histogram.quantile(1)) * tick};
}

Histogram steady_latency(const ProcessRecord& process, std::int64_t warm_up_calls) {
  const ProcessState& state = process.state;
  if (state.period && state.period->start.age >= warm_up_calls)
    return state.latency.since(state.period->latency_before);
  const auto end = std::ranges::find(process.checkpoints, warm_up_calls, &LatencyCheckpoint::calls);
  return end != process.checkpoints.end() ? state.latency.since(end->latency) : state.latency;
}

void measure_counts(const Sample& counts, Measures& measures) {
  const auto calls = static_cast<double>(counts.calls() - counts.skipped_calls);
  if (calls <= 0 || !counts.allocations) return;
  measures.allocations_per_call =
      static_cast<double>(*counts.allocations - *counts.skipped_allocations) / calls;
  measures.bytes_per_call =
      static_cast<double>(*counts.allocated_bytes - *counts.skipped_allocated_bytes) / calls;
  // What a module's own threads allocate can fall between calls, and is then in the mean alone.
  measures.max_allocations_per_call = std::max(
      *counts.max_allocations_per_call, static_cast<std::int64_t>(std::ceil(*measures.allocations_per_call)));
}

const Sample* last_with(std::span<const Sample> samples, Figure Sample::*figure) {
  const auto found = std::find_if(samples.rbegin(), samples.rend(),
                                  [&](const Sample& each) { return static_cast<bool>(each.*figure); });
  return found != samples.rend() ? &*found : nullptr;
}

Figure purge_returned_bytes(const ProcessRecord& process) {
  const std::span<const Sample> samples = process.samples.all();
  const Figure after = process.state.after_purge.value_or(Sample{}).resident_bytes;
  if (!after || samples.empty() || !samples.back().resident_bytes) return {};
  return std::max<std::int64_t>(0, *samples.back().resident_bytes - *after);
}

double bytes_against_ceiling(const CellRecord& cell) {
  Figure bytes = cell.process.state.latest.resident_bytes;
  if (const Sample* full = last_with_parts(cell.process.samples.all()))
    (bytes += full->swapped_bytes) += full->unmapped_shared_bytes;
  return bytes.number().value_or(HUGE_VAL);
}

Figure shared_memory_in(const Sample& sample) {
  return sample.shared_bytes && sample.unmapped_shared_bytes
             ? *sample.shared_bytes + *sample.unmapped_shared_bytes
             : Figure();
}

Figure live_bytes_at(const CellRecord& cell, std::int64_t age) {
  if (cell.counting == nullptr || !frees_unknown_because(cell).empty()) return {};
  const std::span<const Sample> samples = cell.counting->samples.all();
  const auto after = std::ranges::upper_bound(samples, age, {}, &Sample::age);
  if (after == samples.begin()) return {};
  const Sample& before = *(after - 1);
  const bool counting_ended_long_before = after == samples.end() && before.age < age / 10 * 9;
  return counting_ended_long_before ? Figure() : before.live_bytes;
}

std::vector<AccountPoint> account_over_time(const CellRecord& cell, std::size_t most_points) {
  const std::span<const Sample> samples = cell.process.samples.all();
  std::vector<AccountPoint> points;
  std::int64_t next = 0;
  for (const Sample& sample : samples) {
    if (sample.age < next && &sample != &samples.back()) continue;
    points.push_back({sample.age, to_seconds(Duration(sample.time_ns)), sample.resident_bytes,
                      account_of(sample, live_bytes_at(cell, sample.age))});
    next = sample.age +
           (samples.back().age - samples.front().age) / static_cast<std::int64_t>(most_points - 1) + 1;
  }
  return points;
}

ResidentAccountParts account_of(const Sample& sample, Figure live_bytes) {
  if (!sample.resident_bytes || !sample.held_bytes || !sample.harness_bytes) return {};
  ResidentAccountParts parts{.held = sample.held_bytes,
                             .outside = *sample.resident_bytes - *sample.held_bytes - *sample.harness_bytes,
                             .harness = sample.harness_bytes};
  if (live_bytes) {
    parts.live = std::clamp<std::int64_t>(*live_bytes, 0, *sample.held_bytes);
    parts.held_not_live = *sample.held_bytes - *parts.live;
  }
  return parts;
}

std::optional<double> call_rate(std::span<const Sample> samples) {
  if (samples.empty() || samples.back().time_ns <= samples.front().time_ns) return std::nullopt;
  return static_cast<double>(samples.back().age - samples.front().age) /
         to_seconds(Duration(samples.back().time_ns - samples.front().time_ns));
}

Measures measure(const CellRecord& cell) {
  const ProcessState& state = cell.process.state;
  Measures measures{.totals = totals_of(cell), .peak_resident_bytes = peak_in_period(cell.process)};
  if (cell.workload.has_calls()) {
    measure_latency(cell, measures);
    measure_counts(counts_in_period(cell), measures);
  } else if (cell.counting != nullptr) {
    measures.malloc_latency = summarise_latency(state.latency, cell.run.clock);
  }
  const std::span<const Sample> samples = cell.process.samples.all();
  if (samples.empty()) return measures;
  if (const Sample* known = last_with(samples, &Sample::allocator_allocated_bytes))
    measures.last_statistics = *known;
  if (const Sample* full = last_with_parts(samples))
    measures.account = account_of(*full, live_bytes_at(cell, full->age));
  for (const FigureColumn& column :
       figures_shown_as<Shown::outside, Shown::runtime, Shown::resource, Shown::counter>()) {
    if (const Sample* known = last_with(samples, column.member))
      measures.last_known.*column.member = known->*column.member;
  }
  if (cell.workload.has_calls()) measures.calls_per_second = call_rate(samples);
  if (const std::int64_t life = state.latest.time_ns - samples.front().time_ns; life > 0) {
    const std::int64_t running =
        state.latest.running_ns - (state.period ? state.period->start.running_ns : 0);
    measures.running_share = std::min(1.0, static_cast<double>(running) / static_cast<double>(life));
  }
  measures.purge_returned_bytes = purge_returned_bytes(cell.process);
  return measures;
}

}  // namespace heapsoak
