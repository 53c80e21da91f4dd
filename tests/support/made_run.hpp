#pragma once

#include <fmt/core.h>

#include "base/random.hpp"
#include "record/run_record.hpp"

// Records of runs that never ran, for what no test could wait for. It is all in this header, since
// test_support does not link the analysis.
namespace heapsoak::test {

void change_plan(RunRecord& run, const auto& change) {
  Plan plan = *run.plan;
  change(plan);
  run.plan = plan;
}

// Processes that have started and measured nothing yet. A tick is a nanosecond.
inline RunRecord planned_run(int workloads, int allocators) {
  RunRecord run{.heapsoak_version = "1.2.3",
                .clock = {ClockKind::monotonic, 1e-9},
                .started_at = "2030-01-01T00:00:00Z"};
  Plan plan{.memory_limit = 64 * gib};
  for (int index = 0; index < allocators; ++index)
    plan.allocators.push_back({.name = fmt::format("a{}", index)});
  for (int index = 0; index < workloads; ++index) {
    const std::string name = fmt::format("w{}", index);
    plan.workloads.push_back({.name = name});
    run.processes.push_back(
        {.workload = name, .allocator = "a0", .role = Role::twin, .state = {.started = true}});
    for (const AllocatorPlan& allocator : plan.allocators) {
      run.processes.push_back({.workload = name, .allocator = allocator.name, .state = {.started = true}});
    }
  }
  run.plan = plan;
  std::int64_t id = 0;
  for (ProcessRecord& process : run.processes) process.id = ++id;
  return run;
}

// A day of gigabytes that swing by a quarter from sample to sample, of call times that swing tenfold, and of
// billions of calls: figures that take more digits than those of most real runs.
class NoisyDay {
 public:
  static constexpr std::int64_t samples = 2880;  // as many as a run's longest interval can give
  static constexpr std::int64_t calls_per_sample = 1 << 22;

  explicit NoisyDay(std::uint64_t seed) : random_(seed) {}

  Sample next(Role role) {
    Sample sample{.age = index_ * calls_per_sample,
                  .time_ns = index_ * 30'000'000'000 + below(1'000'000'000),
                  .resident_bytes = 4'000'000'000 + below(1'000'000'000),
                  .peak_resident_bytes = 5'000'000'000 + index_ * 4096,
                  .harness_bytes = 3'000'000 + below(100'000),
                  .held_bytes = 3'000'000'000 + below(900'000'000)};
    if (role == Role::twin) {
      sample.live_bytes = 2'000'000'000 + below(900'000'000);
    } else {
      ticks_ += index_ > 0 ? calls_per_sample * (500 + below(5000)) : 0;
      sample.total_call_ticks = ticks_;
      sample.recent_p99_ticks = 100'000 + below(1'000'000);
      sample.recent_slowest_ticks = 10'000'000 + below(100'000'000);
    }
    ++index_;
    return sample;
  }

  // With the counters that charts do not show, and which fill a row of the store.
  Sample next_in_full(Role role) {
    Sample sample = next(role);
    sample.running_ns = sample.time_ns / 200;
    sample.minor_faults = sample.age / 100;
    sample.major_faults = 0;
    for (const auto size : {&Sample::allocator_allocated_bytes, &Sample::allocator_active_bytes,
                            &Sample::allocator_resident_bytes, &Sample::allocator_mapped_bytes,
                            &Sample::allocator_retained_bytes})
      sample.*size = sample.held_bytes;
    if (role != Role::twin) return sample;
    sample.allocations = sample.frees = 40 * sample.age;
    sample.allocated_bytes = 4000 * sample.age;
    sample.skipped_allocations = sample.skipped_allocated_bytes = 0;
    sample.max_allocations_per_call = 80;
    sample.peak_live_bytes = 3'000'000'000;
    return sample;
  }

  YoungComparison comparison_at(const Sample& sample) {
    return {sample.age, sample.time_ns, index_, static_cast<double>(500 + below(1000)), 997};
  }

  // Every bucket from 100 ns to 100 ms.
  Histogram latency() {
    Histogram histogram{.total_ticks = static_cast<std::uint64_t>(ticks_)};
    for (std::size_t bucket = latency_bucket(100); bucket < latency_bucket(100'000'000); ++bucket) {
      histogram.buckets.push_back({bucket, static_cast<std::uint64_t>(1 + below(40'000'000))});
    }
    return histogram;
  }

 private:
  std::int64_t below(std::uint64_t limit) { return static_cast<std::int64_t>(random_.next() % limit); }

  Random random_;
  std::int64_t index_ = 0;
  std::int64_t ticks_ = 0;
};

// The extremes of every sample that a process was given.
struct Extremes {
  Extent resident;
  Extent live;
  Extent slowest_ticks;
};

// Gives a process a noisy day. `keep` takes each sample and comparison.
template <typename Keep>
Extremes live_a_day(RunRecord& run, ProcessRecord& process, Keep keep) {
  NoisyDay day(static_cast<std::uint64_t>(process.id));
  Extremes extremes;
  for (std::int64_t index = 0; index < NoisyDay::samples; ++index) {
    const Sample sample = process.state.latest = day.next(process.role);
    extremes.resident.include({sample.resident_bytes, sample.resident_bytes});
    extremes.live.include({sample.live_bytes, sample.live_bytes});
    extremes.slowest_ticks.include({sample.recent_slowest_ticks, sample.recent_slowest_ticks});
    keep(sample);
    if (process.role == Role::timed) keep(day.comparison_at(sample));
  }
  process.state.latency = day.latency();
  process.state.end = ProcessEnd{};
  run.elapsed = std::chrono::hours(24);
  run.state = RunState::completed;
  return extremes;
}

}  // namespace heapsoak::test
