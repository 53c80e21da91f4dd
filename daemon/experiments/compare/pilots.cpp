#include "experiments/compare/pilots.hpp"

#include "analysis/compare/growth.hpp"
#include "analysis/measures.hpp"

namespace heapsoak::compare {
namespace {

// However slow the calls, so that there is a second half to hold against the first.
constexpr std::int64_t fewest_calls_a_thread = 4;
constexpr int patience_with_growth = 3;
// The checksum of every call is taken up to here, or until each input has had its call.
constexpr std::int64_t calls_checked_in_a_row = 64;

// Every process with the same number of threads stops at the same calls.
std::int64_t next_sampled_call(std::int64_t calls, std::int64_t threads, const Allowance& allowance) {
  const std::int64_t each = calls / threads;
  return std::min((each + std::max<std::int64_t>(1, each / 5)) * threads,
                  allowance.calls.value_or(protocol::no_end));
}

bool may_go_on(std::int64_t calls, std::int64_t threads, Duration spent, const Allowance& allowance) {
  if (calls >= allowance.calls.value_or(protocol::no_end)) return false;
  return calls < fewest_calls_a_thread * threads || !allowance.time || spent + spent / 5 < *allowance.time;
}

std::unique_ptr<experiments::FreshProcess> start_pilot(CompareContext& context, Pilot& pilot) {
  ProcessRecord& record = pilot.record;
  WorkerEvents events{.sample =
                          [&](const Sample& sample) {
                            record.add(sample, context.run.detailed_span());
                            context.writer.add(record, sample);
                          },
                      .checkpoint =
                          [&](const LatencyCheckpoint& point) {
                            record.checkpoints.push_back(point);
                            context.writer.add(record, point);
                          }};
  return std::make_unique<experiments::FreshProcess>(context.runner, pilot.launch, record.state, pilot.log,
                                                     std::move(events), context.origin);
}

// From the pilot's second half, with the time between calls that a pattern does not count.
double seconds_per_call(std::span<const Sample> samples) {
  const Sample& last = samples.back();
  const Sample& middle = *(std::ranges::upper_bound(samples, last.calls() / 2, {}, &Sample::age) - 1);
  const Duration running(std::max<std::int64_t>(1, last.running_ns - middle.running_ns));
  return to_seconds(running) / static_cast<double>(last.calls() - middle.calls());
}

}  // namespace

void run_twins(CompareContext& context, std::span<Pilot> twins, const Allowance& allowance) {
  std::vector<std::unique_ptr<experiments::FreshProcess>> processes;
  std::int64_t threads = 1;
  for (Pilot& twin : twins) {
    processes.push_back(start_pilot(context, twin));
    threads = std::max<std::int64_t>(threads, twin.workload.threads);
  }
  const auto all_ended = [&] {
    return std::ranges::all_of(twins, [](const Pilot& twin) { return twin.record.state.end.has_value(); });
  };
  const Duration start = monotonic_now();
  for (std::int64_t calls = 0;
       !all_ended() && may_go_on(calls, threads, monotonic_now() - start, allowance);) {
    calls = next_sampled_call(calls, threads, allowance);
    for (std::size_t index = 0; index < twins.size(); ++index) {
      const auto done = processes[index]->take_turn({.until_call = calls, .sample_at_end = 1});
      if (done && done->reading.allocations) twins[index].record.state.counts = {done->reading, done->sizes};
    }
  }
  for (const auto& process : processes) process->finish();
}

std::optional<SpeedEstimate> run_pilot(CompareContext& context, const CellRecord& cell, Pilot& pilot,
                                       const Allowance& allowance) {
  const std::int64_t threads = cell.workload.threads;
  const auto inputs = static_cast<std::int64_t>(cell.workload.input_count);
  auto& checksums = context.timings[cell.process.id].checksums;
  const Duration launched = monotonic_now();
  const std::unique_ptr<experiments::FreshProcess> process = start_pilot(context, pilot);
  const Duration start = monotonic_now();
  const auto goes_on = [&](std::int64_t calls) {
    const Duration spent = monotonic_now() - start;
    return may_go_on(calls, threads, pilot_is_growing(cell) ? spent / patience_with_growth : spent,
                     allowance);
  };
  for (std::int64_t calls = 0; !pilot.record.state.end && goes_on(calls);) {
    const std::int64_t sampled = next_sampled_call(calls, threads, allowance);
    while (calls < sampled) {
      const bool checks_each = !checksums.empty() && calls < std::max(calls_checked_in_a_row, inputs);
      calls = checks_each ? std::min(calls + threads, sampled) : sampled;
      const auto done = process->take_turn(
          {.until_call = calls, .sample_at_end = calls == sampled ? 1 : 0, .checksum_at_end = 1});
      if (!done) return std::nullopt;
      if (done->has_checksum != 0) checksums[calls] = done->checksum;
    }
  }
  const Duration stopped = monotonic_now();
  process->finish();
  if (pilot.record.state.end->is_failure() || pilot.record.state.latency.count() == 0) return std::nullopt;
  return SpeedEstimate{.seconds_per_call = seconds_per_call(cell.process.samples.all()),
                       .start_seconds = to_seconds(start - launched + monotonic_now() - stopped),
                       .warm_up_calls = std::max(calls_to_settle(cell), measure(cell).warm_up_calls),
                       .threads = threads,
                       .inputs = std::max(cell.workload.traits.calls_per_lap, inputs),
                       .makes_laps = cell.workload.makes_laps()};
}

}  // namespace heapsoak::compare
