#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "base/clock.hpp"
#include "base/histogram.hpp"
#include "base/lap.hpp"

// The memory that a worker shares with the supervisor: a PageHeader, then a ThreadPage for each thread.
// It is a file, so a worker that cannot map it uses pread and pwrite at the same offsets.
namespace heapsoak {

// A counter with one writer, which therefore needs no locked instruction.
class SharedCounter {
 public:
  std::uint64_t get() const { return value_.load(std::memory_order_relaxed); }
  void set(std::uint64_t value) { value_.store(value, std::memory_order_relaxed); }
  void add(std::uint64_t amount) { set(get() + amount); }

 private:
  std::atomic<std::uint64_t> value_{0};
};

// Written before the worker starts.
struct WorkerSetup {
  std::uint64_t seed = 0;
  std::uint64_t arena_bytes = 0;
  double rate = 0;  // calls a second; 0 is flat out
  std::uint32_t threads = 1;
  ClockKind clock = ClockKind::monotonic;
  bool timed = true;
  bool counted = false;
  bool waits_for_turns = true;  // then a paced worker does not make up for the time between turns
  bool has_inputs = false;
  bool has_pattern = false;
  bool lists_libraries = false;
  bool lists_settings = false;
  bool has_census = false;
  // Samples wait for the end of their turn, and a crash loses them. Not so where one turn can be the whole
  // run.
  bool batches_samples = false;
  Lap lap;
};

struct alignas(64) PageHeader {
  WorkerSetup setup;
  // The supervisor ends a turn early by writing its number here. It is also a futex, to end a pause.
  std::atomic<std::uint32_t> halted_turn{0};
  SharedCounter reloading;  // 1 while the module is being swapped
};

// Thread t of n makes the calls t, t + n, t + 2n and so on, counted from 0.
struct alignas(64) ThreadPage {
  SharedCounter calling;        // 1 while `calls` is expected to advance
  SharedCounter resting_until;  // when a paced thread's next call is due, on the monotonic clock
  SharedCounter calls;
  SharedCounter total_ticks;
  SharedCounter skipped_calls;
  SharedCounter failed_calls;
  SharedCounter first_failed_call;  // counted from 1, over all threads
  std::array<char, 200> first_failure{};
  std::array<SharedCounter, latency_bucket_count> latency;
};

constexpr std::size_t shared_page_bytes(std::uint32_t threads) {
  return sizeof(PageHeader) + threads * sizeof(ThreadPage);
}

inline ThreadPage* thread_pages(PageHeader* header) { return reinterpret_cast<ThreadPage*>(header + 1); }

// Adds every thread's buckets into `counts`, and gives their total of ticks.
inline std::uint64_t sum_latency(std::span<const ThreadPage> threads,
                                 std::array<std::uint64_t, latency_bucket_count>& counts) {
  std::uint64_t total_ticks = 0;
  counts.fill(0);
  for (const ThreadPage& thread : threads) {
    total_ticks += thread.total_ticks.get();
    for (std::size_t i = 0; i < counts.size(); ++i) counts[i] += thread.latency[i].get();
  }
  return total_ticks;
}

}  // namespace heapsoak
