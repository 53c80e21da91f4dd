#pragma once

#include <optional>

#include "base/clock.hpp"
#include "pattern/pool.hpp"
#include "pattern/relay.hpp"

namespace heapsoak::pattern {

// It is told the number, from 1, of the pool that the calling thread is about to work on, and 0 afterwards.
using PoolObserver = void (*)(std::uint32_t number);

// What an engine needs from the process that it runs in.
struct Host {
  std::uint64_t seed = 0;
  std::uint32_t thread_index = 0;
  ClockKind clock = ClockKind::monotonic;
  void (*purge)() = nullptr;  // null if the allocator has none that is known
  PoolObserver observer = nullptr;
};

// Runs one copy of a program. It makes no request to the heap but the pattern's own.
// A function that gives false leaves the reason in failure().
class alignas(64) Engine {
 public:
  // Maps the tables and starts the threads. The program's tables must outlive the engine.
  bool open(const ProgramView& program, const Host& host);
  bool prefill();
  bool call();

  const char* failure() const { return failure_.data(); }

  // True if a part of a call may be untimed, so that only the engine can say how long the rest took.
  bool times_itself() const { return times_itself_; }
  // Then, the last call's time: nothing if it ran no timed step.
  const std::optional<std::uint64_t>& timed_ticks() const { return timed_ticks_; }

  // The resident part of the tables that grow with the pools.
  std::size_t table_bytes() const;
  const Pool& pool(std::size_t index) const { return pools_[index]; }

 private:
  // A step, ready to run.
  struct Action {
    Pool::Operation operation;  // null unless it acts on a pool
    Pool::Operation at_once;    // the same, or null if it has a condition or runs on another thread
    Pool* pool;
    const Step* step;
    std::uint64_t visits;  // since it last ran
  };

  [[gnu::cold, gnu::format(printf, 2, 3)]] bool fail(const char* format, ...);
  [[gnu::cold]] bool pool_failed(std::size_t index);

  void compile_steps();
  void begin_next_phase();
  bool run_steps(Action* first, const Action* end, std::uint64_t times);
  bool is_due(Action& action);
  bool hand_over(Action& action);
  bool perform(Action& action);
  bool operate(Pool::Operation operation, std::size_t pool, const Step& step);
  void set_timing(bool running);

  ProgramView program_;
  Host host_;
  MappedArray<Pool> pools_;
  MappedArray<Relay> relays_;
  MappedArray<Action> actions_;
  Stream chances_{0};

  const Phase* phase_ = nullptr;
  std::uint64_t calls_left_ = 0;
  std::uint64_t times_left_ = 0;
  double scale_ = 1;
  bool past_first_lap_ = false;

  bool times_itself_ = false;
  bool timing_ = false;  // true all along if the caller does the timing
  std::uint64_t clock_started_ = 0;
  std::optional<std::uint64_t> timed_ticks_;
  std::array<char, 192> failure_{};
};

}  // namespace heapsoak::pattern
