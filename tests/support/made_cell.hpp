#pragma once

#include <fmt/core.h>

#include <cmath>
#include <functional>

#include "analysis/gate/profile.hpp"
#include "analysis/judge.hpp"
#include "support/made_run.hpp"

// The record of a command that never ran, made from the courses of its programs.
namespace heapsoak::test {

// Of the time from 0 to 1. Sizes are in MiB.
using Curve = std::function<double(double)>;

inline Curve flat(double level) {
  return [=](double) { return level; };
}

inline Curve line(double from, double to) {
  return [=](double time) { return from + (to - from) * time; };
}

// From 0 up to `height`, so many times.
inline Curve teeth(double height, double count) {
  return [=](double time) { return height * std::fmod(time * count, 1); };
}

inline Curve noise(double width, std::uint64_t seed = 1) {
  return [=](double time) {
    Random random(seed * 1'000'003 + static_cast<std::uint64_t>(time * 1e6));
    return width * static_cast<double>(random.next() % 10'000) / 10'000;
  };
}

inline Curve operator+(const Curve& one, const Curve& other) {
  return [=](double time) { return one(time) + other(time); };
}

struct MadeProcess {
  std::string name = "server";
  std::string runtime;
  Curve live = flat(20);
  Curve slack = flat(5);  // held, and not live
  Curve outside = flat(2);
  Curve stacks = flat(0);
  Curve files = flat(0);
  Curve shared = flat(0);
  Curve shared_capacity = shared;
  Curve fork_shared = flat(0);
  Curve descriptors = flat(10);
  Curve lowest_live;  // these may be missing
  Curve room;         // of a runtime, beside `outside`
  Curve kept;         // by its collections, which come at every fifth sample
  Curve used;
  Curve classes;
  Curve goroutines;
  Figure heap_limit;
  bool is_counted = true;

  Sample at(double time, std::int64_t index) const {
    const auto bytes = [&](const Curve& curve) {
      return curve ? Figure(std::llround(curve(time) * mib)) : Figure();
    };
    Sample sample{.resident_bytes = bytes(live + slack + outside + stacks + files + shared),
                  .harness_bytes = 0,
                  .code_bytes = 0,
                  .stack_bytes = bytes(stacks),
                  .file_bytes = bytes(files),
                  .shared_bytes = bytes(shared),
                  .shared_capacity_bytes = bytes(shared_capacity),
                  .fork_shared_bytes = bytes(fork_shared),
                  .runtime_heap_bytes = bytes(kept),
                  .class_metadata_bytes = bytes(classes),
                  .runtime_readings = kept ? Figure(index / 5) : Figure(),
                  .runtime_used_bytes = bytes(used),
                  .runtime_heap_limit_bytes = heap_limit,
                  .runtime_collections = kept ? Figure(index / 5) : Figure(),
                  .runtime_room_bytes = bytes(room),
                  .descriptors = std::llround(descriptors(time)),
                  .goroutines = goroutines ? Figure(std::llround(goroutines(time))) : Figure()};
    sample.resident_bytes += sample.runtime_room_bytes;
    if (!is_counted) return sample;
    sample.held_bytes = bytes(live + slack);
    sample.live_bytes = bytes(live);
    sample.lowest_live_bytes = bytes(lowest_live);
    sample.frees = 1'000'000 * index;
    sample.allocations = *sample.frees + *sample.live_bytes / 500;
    sample.allocated_bytes = 500 * *sample.allocations;
    return sample;
  }
};

struct MadeCell {
  static constexpr std::int64_t samples = 300;
  static constexpr double seconds = 60;

  RunRecord run;

  explicit MadeCell(const std::vector<MadeProcess>& programs = {{}}) {
    run.plan = Plan{.duration = from_seconds(seconds),
                    .memory_limit = 4 * gib,
                    .allocators = {{.name = "glibc", .base = "glibc"}},
                    .workloads = {{.name = "w", .kind = CommandPlan{}, .schedule = Schedule::free}}};
    run.state = RunState::completed;
    run.elapsed = from_seconds(seconds);
    run.processes.push_back(
        {.workload = "w", .allocator = "glibc", .state = {.started = true, .end = ProcessEnd{}}});
    state().holdings.resources["descriptors"] = {.limit = 1024, .used = 10};
    std::vector<std::int64_t> peaks(programs.size() + 1);
    for (std::int64_t index = 0; index <= samples; ++index) add_samples(programs, index, peaks);
    describe(programs);
  }

  ProcessRecord& process() { return run.processes.front(); }
  ProcessState& state() { return process().state; }
  ProgramState& program() { return *state().program; }
  void change_workload(const auto& change) {
    change_plan(run, [&](Plan& plan) { change(plan.workloads.front()); });
  }
  void change_samples(const std::function<void(Sample&)>& change) {
    const SampleHistory<Sample> old = std::exchange(process().samples, {});
    for (Sample sample : old.all()) {
      change(sample);
      process().samples.add(sample, run.detailed_span());
    }
  }
  CellResult judge(const LaterRuns& later = {}) const {
    return judge_run(run, [&](const CellRecord&) { return later; }).cells.front();
  }

 private:
  void add_samples(const std::vector<MadeProcess>& programs, std::int64_t index,
                   std::vector<std::int64_t>& peaks) {
    const double time = static_cast<double>(index) / samples;
    const auto finish = [&](Sample& sample, std::int64_t& peak) {
      sample.age = std::llround(1000 * seconds * time);
      sample.time_ns = sample.running_ns = 1'000'000 * sample.age;
      if (sample.live_bytes) sample.peak_live_bytes = peak = std::max(peak, *sample.live_bytes);
    };
    Sample whole;
    for (std::size_t number = 0; number < programs.size(); ++number) {
      Sample own = programs[number].at(time, index);
      finish(own, peaks[number]);
      add_process_to(whole, own);
      whole.unmapped_shared_bytes = 0;
      whole.shared_capacity_bytes += own.shared_capacity_bytes;
      if (programs.size() > 1)
        process().group_samples[static_cast<std::int64_t>(number)].add(own, run.detailed_span());
    }
    finish(whole, peaks.back());
    process().add(state().latest = whole, run.detailed_span());
    whole.skipped_allocations = whole.skipped_allocated_bytes = whole.max_allocations_per_call = 0;
    if (whole.live_bytes) state().counts = Counts{whole};
  }

  void describe(const std::vector<MadeProcess>& programs) {
    const MadeProcess& largest = *std::ranges::max_element(
        programs, {}, [](const MadeProcess& each) { return *each.at(1, 1).resident_bytes; });
    state().program = {.runtime = largest.runtime,
                       .uncounted_because = state().counts ? "" : "it is static",
                       .name = largest.name};
    if (programs.size() == 1) return;
    for (const MadeProcess& each : programs) program().groups.push_back({each.name, each.runtime});
  }
};

inline void make_watched(MadeCell& it) {
  it.change_workload([](WorkloadPlan& workload) { workload = {.name = "w", .kind = ProcessPlan{}}; });
  it.program().memory_limit_bytes = 4 * gib;
}

inline std::vector<std::string> decisions_of(const CellResult& result) {
  std::vector<std::string> decisions;
  decisions.reserve(result.decisions.size());
  for (const Decision& each : result.decisions)
    decisions.push_back(fmt::format("{} {}", each.rule->name, name_of(each.outcome)));
  return decisions;
}

inline void compare_with(MadeCell& it, const MadeCell& before) {
  change_plan(it.run, [](Plan& plan) { plan.checks.regression = true; });
  const CellResult old = before.judge();
  it.run.gate = {
      .has_baseline = true,
      .cells = {{"w", "glibc", {{.run = "old", .profile = gate::profile_of(old.record, old.measures)}}}}};
}

inline MadeCell& serve(MadeCell& it, std::int64_t replies_per_second, double share_of_errors) {
  it.change_samples([&](Sample& sample) {
    sample.replies = replies_per_second * sample.age / 1000;
    sample.served_bytes = 100 * *sample.replies;
    sample.error_replies = std::llround(share_of_errors * *sample.replies.number());
  });
  return it;
}

}  // namespace heapsoak::test
