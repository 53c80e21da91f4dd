#include "analysis/time/mean_call.hpp"

#include <cmath>

#include "analysis/time/quarters.hpp"
#include "analysis/verdict/thresholds.hpp"

namespace heapsoak {
namespace {

using Samples = std::span<const Sample>;

constexpr std::size_t fewest_samples = 16;
constexpr std::size_t fewest_late_samples = 4;
constexpr double deviations_beyond_chance = 3;
constexpr std::size_t fewest_longest_calls = 3;
constexpr std::size_t most_longest_calls = 16;
constexpr double chance_of_late_longest = 0.001;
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

double own_seconds_in(Samples samples, const CallClock& clock) {
  return own_seconds_per_call(samples, clock) * calls_in(samples);
}

// Without the slowest stretch between two samples, so that one long call, such as a rehash, is no rise.
double lasting_seconds_per_call(Samples late, const CallClock& clock) {
  const double seconds = own_seconds_in(late, clock);
  double least = seconds / calls_in(late);
  for (std::size_t at = 1; at < late.size(); ++at) {
    const Samples stretch = late.subspan(at - 1, 2);
    least = std::min(least, (seconds - own_seconds_in(stretch, clock)) /
                                std::max(calls_in(late) - calls_in(stretch), 1.0));
  }
  return least;
}

// A process that slows spends most of its time on its last calls, so it is the slower of two last quarters.
Samples late_of(Samples warm, const CallClock& clock) {
  const auto last_quarter = [&](std::int64_t Sample::*by) {
    const std::int64_t from = warm.back().*by - (warm.back().*by - warm.front().*by) / 4;
    return warm.last(std::max<std::size_t>(warm.end() - std::ranges::lower_bound(warm, from, {}, by),
                                           fewest_late_samples));
  };
  return std::ranges::max(last_quarter(&Sample::age), last_quarter(&Sample::running_ns), {},
                          [&](Samples late) { return lasting_seconds_per_call(late, clock); });
}

struct LongCall {
  double seconds = 0;
  std::int64_t after_call = 0;
};

// One for each stretch between two samples, the longest first.
std::vector<LongCall> longest_calls_in(Samples samples, const CallClock& clock) {
  std::vector<LongCall> longest;
  for (std::size_t at = 1; at < samples.size(); ++at) {
    const double seconds =
        static_cast<double>(samples[at].recent_slowest_ticks.value_or(0)) * clock.seconds_per_tick;
    longest.push_back(
        {std::min(seconds, own_seconds_in(samples.subspan(at - 1, 2), clock)), samples[at - 1].age});
  }
  std::ranges::stable_sort(longest, std::greater(), &LongCall::seconds);
  return longest;
}

// If they did not change with age, the longest few would be as likely to come at any.
bool have_slow_calls_lengthened(Samples warm, Samples early, const CallClock& clock) {
  const std::vector<LongCall> longest = longest_calls_in(warm, clock);
  if (longest.at(fewest_longest_calls - 1).seconds <
      threshold::telling_slowdown * longest_calls_in(early, clock).front().seconds)
    return false;
  std::int64_t earliest = warm.back().age;
  for (std::size_t count = 1; count <= std::min(longest.size(), most_longest_calls); ++count) {
    earliest = std::min(earliest, longest[count - 1].after_call);
    const double share = static_cast<double>(warm.back().age - earliest) / calls_in(warm);
    if (count >= fewest_longest_calls && std::pow(share, count) < chance_of_late_longest) return true;
  }
  return false;
}

// An allocator that begins to give pages back adds a level of them. Ever more are the workload's own doing.
bool have_faults_kept_rising(Samples warm) {
  Quarters quarters{};
  const std::int64_t length = (warm.back().age - warm.front().age) / std::ssize(quarters);
  std::int64_t from = warm.front().age;
  for (double& quarter : quarters) {
    const Samples own = between(warm, from, from + length);
    if (own.size() < 2) return false;
    quarter = per_call(own, &Sample::minor_faults);
    from += length;
  }
  return climbs_throughout(quarters);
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
  const CallClock& clock = cell.run.clock;
  const Samples late = late_of(warm, clock);
  const Histogram late_calls = calls_around(late, cell.process);
  const Samples early = early_of(warm, cell.process, late_calls);
  const double before = own_seconds_per_call(early, clock);
  const double lately = lasting_seconds_per_call(late, clock);
  // CPU time also goes on sampling, and on the workload's other threads.
  const bool is_in_calls =
      per_call(late, &Sample::total_call_ticks) * clock.seconds_per_tick >= (lately - before) / 2;
  const bool is_past_warm_up = own_seconds_in(warm, clock) >= to_seconds(threshold::work_before_slowdown);
  if (before <= 0 || lately <= before || !is_in_calls || !is_past_warm_up) return std::nullopt;

  const double faults =
      have_faults_kept_rising(warm) ? 0 : added_faults_per_call(cell.process.samples.all(), late);
  return MeanCallRise{
      .factor = lately / before,
      .typical_factor = late_calls.typical().value_or(0) /
                        std::max(calls_around(early, cell.process).typical().value_or(1), 1.0),
      .faults_factor = 1 + faults * to_seconds(threshold::slowest_page_fault) / before,
      .chance_factor = have_slow_calls_lengthened(warm, early, clock)
                           ? 1
                           : ratio_by_chance(late_calls, calls_in(early), calls_in(late)),
      .early_until = early.back().age,
      .telling_stretch = spacing_of_slowest(late_calls, (1 - before / lately) * 2 / 3)};
}

}  // namespace heapsoak
