#include "analysis/time/mean_call.hpp"

#include <cmath>

#include "analysis/verdict/thresholds.hpp"

namespace heapsoak {
namespace {

using Samples = std::span<const Sample>;

constexpr std::size_t fewest_samples = 16;
// Each part of the last quarter must be nearly as slow as all of it, so one long call, such as a rehash, is
// no rise.
constexpr std::size_t late_parts = 3;
constexpr double most_over_fastest_part = 1.4;
constexpr double deviations_beyond_chance = 3;
// A copy that a test has warmed up can be this many times as young as the process.
constexpr std::int64_t age_over_youngest_copy = 128;

double calls_in(Samples samples) {
  return static_cast<double>(std::max<std::int64_t>(samples.back().age - samples.front().age, 1));
}

double per_call(Samples samples, Figure Sample::*figure) {
  return static_cast<double>((samples.back().*figure).value_or(0) - (samples.front().*figure).value_or(0)) /
         calls_in(samples);
}

Samples between(Samples samples, std::int64_t from_call, std::int64_t to_call) {
  return {std::ranges::lower_bound(samples, from_call, {}, &Sample::age),
          std::ranges::upper_bound(samples, to_call, {}, &Sample::age)};
}

// A paced process waits for a core between its calls too, and then only its CPU time tells.
double own_seconds_per_call(Samples samples, const CallClock& clock) {
  const double cpu = per_call(samples, &Sample::cpu_ns) / 1e9;
  if (!samples.front().queued_ns || !samples.back().queued_ns) return cpu;
  return std::max(cpu, per_call(samples, &Sample::total_call_ticks) * clock.seconds_per_tick -
                           per_call(samples, &Sample::queued_ns) / 1e9);
}

double lasting_seconds_per_call(Samples late, const CallClock& clock) {
  double seconds = own_seconds_per_call(late, clock);
  const std::size_t step = (late.size() - 1) / late_parts;
  for (std::size_t part = 0; part < late_parts; ++part)
    seconds = std::min(
        seconds, most_over_fastest_part * own_seconds_per_call(late.subspan(part * step, step + 1), clock));
  return seconds;
}

// Over the fewest that it has had.
double added_faults_per_call(Samples all, Samples late) {
  const double lately = per_call(late, &Sample::minor_faults);
  double fewest = lately;
  for (std::int64_t from = late.back().age / age_over_youngest_copy + 1; from < late.front().age; from *= 2) {
    if (const Samples earlier = between(all, from, 2 * from); earlier.size() > 1)
      fewest = std::min(fewest, per_call(earlier, &Sample::minor_faults));
  }
  return lately - fewest;
}

// Out to the checkpoints on either side.
Histogram calls_around(Samples samples, const ProcessRecord& process) {
  const std::vector<LatencyCheckpoint>& points = process.checkpoints;
  const auto inside = std::ranges::upper_bound(points, samples.front().age, {}, &LatencyCheckpoint::calls);
  const auto after = std::ranges::lower_bound(points, samples.back().age, {}, &LatencyCheckpoint::calls);
  return (after != points.end() ? after->latency : process.state.latency)
      .since(inside != points.begin() ? (inside - 1)->latency : Histogram{});
}

// How many calls there are to each of the slowest ones, which together take this share of the time.
std::int64_t spacing_of_slowest(const Histogram& calls, double share) {
  double time_left = share * static_cast<double>(calls.total_ticks);
  double slowest = 0;
  for (std::size_t i = calls.buckets.size(); i-- > 0 && time_left > 0;) {
    const double ticks = std::max(bucket_middle(calls.buckets[i].bucket), 1.0);
    const double taken = std::min(static_cast<double>(calls.buckets[i].count), std::ceil(time_left / ticks));
    slowest += taken;
    time_left -= taken * ticks;
  }
  return std::llround(static_cast<double>(calls.count()) / std::max(slowest, 1.0));
}

// If each call were drawn from `calls` by itself.
double ratio_by_chance(const Histogram& calls, double some, double others) {
  double squares = 0;
  for (const BucketCount& each : calls.buckets)
    squares += static_cast<double>(each.count) * std::pow(bucket_middle(each.bucket), 2);
  const double spread = squares * static_cast<double>(calls.count()) /
                        std::pow(std::max<std::uint64_t>(calls.total_ticks, 1), 2);
  return std::exp(deviations_beyond_chance * std::sqrt(spread / some + spread / others));
}

// Up to four times the age at which it was warm, or for as long as it takes to meet several slow calls.
Samples early_of(Samples warm, const ProcessRecord& process, const Histogram& late_calls) {
  const std::int64_t from = warm.front().age;
  const std::int64_t length =
      std::max(3 * (from - process.samples.all().front().age), 3 * spacing_of_slowest(late_calls, 0.25));
  const std::size_t fitting =
      between(warm, from, from + std::min(length, (warm.back().age - from) / 2)).size();
  return warm.first(std::clamp<std::size_t>(fitting, 2, warm.size() * 3 / 4));
}

}  // namespace

std::optional<MeanCallRise> rise_of_mean_call(const CellRecord& cell, Samples warm) {
  if (warm.size() < fewest_samples || !warm.front().cpu_ns || !warm.back().cpu_ns) return std::nullopt;
  // Samples may be thinned, and a process that slows spends most of its time on its last calls.
  const auto last_quarter = [&](std::int64_t Sample::*by) {
    const std::int64_t from = warm.back().*by - (warm.back().*by - warm.front().*by) / 4;
    return static_cast<std::size_t>(warm.end() - std::ranges::lower_bound(warm, from, {}, by));
  };
  const Samples late = warm.last(
      std::max(std::min(last_quarter(&Sample::age), last_quarter(&Sample::time_ns)), late_parts + 1));
  const Histogram late_calls = calls_around(late, cell.process);
  const Samples early = early_of(warm, cell.process, late_calls);
  const CallClock& clock = cell.run.clock;
  const double before = own_seconds_per_call(early, clock);
  const double lately = lasting_seconds_per_call(late, clock);
  // CPU time also goes on sampling, and on the workload's other threads.
  const bool is_in_calls =
      per_call(late, &Sample::total_call_ticks) * clock.seconds_per_tick >= (lately - before) / 2;
  if (before <= 0 || lately <= before || !is_in_calls) return std::nullopt;

  const double faults = added_faults_per_call(cell.process.samples.all(), late);
  return MeanCallRise{
      .factor = lately / before,
      .typical_factor = late_calls.typical().value_or(0) /
                        std::max(calls_around(early, cell.process).typical().value_or(1), 1.0),
      .faults_factor = 1 + faults * to_seconds(threshold::slowest_page_fault) / before,
      .chance_factor = ratio_by_chance(late_calls, calls_in(early), calls_in(late)),
      .early_until = early.back().age,
      .telling_stretch = spacing_of_slowest(late_calls, (1 - before / lately) * 2 / 3)};
}

}  // namespace heapsoak
