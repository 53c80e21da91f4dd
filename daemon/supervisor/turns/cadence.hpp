#pragma once

#include "base/protocol.hpp"
#include "config/plan.hpp"

// How long turns are and when samples are taken. Pure arithmetic.
namespace heapsoak {

// Shorter turns measure cold caches, and can flip the order of two allocators.
inline constexpr Duration shortest_turn = std::chrono::milliseconds(20);
inline constexpr Duration longest_turn = std::chrono::milliseconds(100);

// The turn of a workload's fastest cell, given how much time that cell has in the whole run.
// It is shortened so that a short run still has rounds enough to judge a slowdown.
Duration turn_length(std::optional<Duration> time_of_fastest_cell);

// The calls in the next turn: a multiple of `threads`. Turns grow step by step, since the first calls
// say little about the rest.
std::int64_t calls_for_turn(Duration length, double calls_per_second, std::int64_t last_turn,
                            std::uint32_t threads);

// The turn of a cell that runs by itself. Its counts are read at the end, so it is under a second, but for
// hundreds of cells.
Duration longest_free_turn(const Plan& plan);

// The time between samples of a process of this age. `life` is how long it will run, if that is known.
Duration sample_interval(const Plan& plan, std::optional<Duration> life, Duration age);

// The least time between two young copies of one cell. Starting them is the supervisor's costliest work, so
// many cells get fewer: two or three a second in all, from 40 cells on.
Duration comparison_interval(const Plan& plan, std::optional<Duration> life, Duration age);

// Samples fall on the multiples of a stride, which is `threads` times a power of two and only ever grows.
// So whichever process is ahead has a sample wherever one that is behind takes one.
class SampleSchedule {
 public:
  SampleSchedule(const Plan& plan, std::uint32_t threads, std::optional<Duration> life);

  struct Choice {
    std::int64_t stride = 0;
    bool at_end = false;  // for a workload that has slowed until the stride gives too few samples
  };

  // For a turn that goes from `first_call` to about `last_call`. `calls_per_second` includes waiting.
  Choice next(Duration age, std::int64_t first_call, std::int64_t last_call, double calls_per_second);

 private:
  const Plan& plan_;
  std::optional<Duration> life_;
  std::int64_t stride_;
  Duration last_sample_{};
};

// Turns a workload's `reload_every` into orders. Cells that get the same ones reload at the same calls.
class ReloadSchedule {
 public:
  explicit ReloadSchedule(const WorkloadPlan& workload) : workload_(workload) {}

  // For a turn of which one comes every `period`. `calls_per_second` includes waiting.
  void fill(protocol::Command& turn, Duration age, Duration period, double calls_per_second);

 private:
  const WorkloadPlan& workload_;
  Duration last_due_{};
};

}  // namespace heapsoak
