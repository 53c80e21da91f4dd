#include "worker/call_loop.hpp"

#include <linux/futex.h>

#include <algorithm>
#include <cstdio>

namespace heapsoak::worker {
namespace {

// Modules may hand an empty input to memcpy, which must not get a null pointer.
constexpr std::uint8_t no_input = 0;

// After a stall, a paced cell makes up at most this much, so that no long burst follows.
constexpr Duration longest_backlog = std::chrono::seconds(1);

bool halted(const PageHeader& header, std::uint32_t turn) {
  return header.halted_turn.load(std::memory_order_relaxed) == turn;
}

template <typename... Values>
[[gnu::cold]] void record_failure(const Lane& lane, const char* format, Values... values) {
  ThreadPage& page = *lane.page;
  if (page.first_failed_call.get() == 0) {
    std::snprintf(page.first_failure.data(), page.first_failure.size(), format, values...);
    std::atomic_thread_fence(std::memory_order_release);
    page.first_failed_call.set(lane.next_call() + 1);
  }
  std::atomic_thread_fence(std::memory_order_release);
  page.failed_calls.add(1);
}

// Books a status other than 0. True if the call was skipped.
[[gnu::cold, gnu::noinline]] bool record_status(const Lane& lane, int status) {
  if (status == HEAPSOAK_SKIP) {
    lane.page->skipped_calls.add(1);
    return true;
  }
  if (lane.failure != nullptr) {
    record_failure(lane, "failed: %s", lane.failure);
  } else {
    record_failure(lane, "returned %d%s", status, status < 0 ? ", a reserved value" : "");
  }
  return false;
}

// A call that throws is a failed call like any other. Gives a status that needs no more booking.
[[gnu::always_inline]] inline int booked_call(const Lane& lane, CallFunction call, void* state,
                                              std::span<const std::uint8_t> input) {
  return guarded_call(call, state, input, [&](const char* what) {
    if (what != nullptr) {
      record_failure(lane, "threw: %s", what);
    } else {
      record_failure(lane, "threw %s", "something that is not a std::exception");
    }
    return 0;
  });
}

void record_time(ThreadPage& page, std::uint64_t start, std::uint64_t end) {
  // Two cores' counters can differ by a few ticks.
  const std::uint64_t ticks = end > start ? end - start : 0;
  page.latency[latency_bucket(ticks)].add(1);
  page.total_ticks.add(ticks);
}

// Steps through the inputs of one thread's calls without dividing.
class InputCursor {
 public:
  explicit InputCursor(const Lane& lane) : inputs_(lane.inputs) {
    if (inputs_ == nullptr) return;
    index_ = lane.next_call() % inputs_->count();
    step_ = lane.header->setup.threads % inputs_->count();
  }

  std::span<const std::uint8_t> input() const {
    return inputs_ != nullptr ? inputs_->at(index_) : std::span(&no_input, 0);
  }

  void advance(bool used) {
    if (inputs_ == nullptr) return;
    if (used) inputs_->mark_used(index_);
    index_ += step_;
    if (index_ >= inputs_->count()) index_ -= inputs_->count();
  }

 private:
  Inputs* inputs_;
  std::size_t index_ = 0;
  std::size_t step_ = 0;
};

// The usual loop. One call's end is the next one's start, so each call costs one clock reading.
template <ClockKind clock, bool has_inputs>
void time_back_to_back(const Lane& lane, std::uint64_t quota, std::uint32_t turn) {
  const PageHeader& header = *lane.header;
  ThreadPage& page = *lane.page;
  const CallFunction call = lane.call;
  void* const state = lane.state;
  InputCursor cursor(lane);
  std::uint64_t start = read_ticks<clock>();
  for (std::uint64_t done = page.calls.get(); done < quota && !halted(header, turn);) {
    const int status = booked_call(lane, call, state, has_inputs ? cursor.input() : std::span(&no_input, 0));
    const std::uint64_t end = read_ticks<clock>();
    const bool skipped = status != 0 && record_status(lane, status);
    if (!skipped) record_time(page, start, end);
    if (has_inputs) cursor.advance(!skipped);
    page.calls.set(++done);
    start = end;
  }
}

// False if the turn was halted first.
bool wait_until_due(Lane& lane, std::uint32_t turn) {
  PageHeader& header = *lane.header;
  const Duration offset = from_seconds(static_cast<double>(lane.next_call()) / header.setup.rate);
  lane.pace_origin = std::max(lane.pace_origin, monotonic_now() - longest_backlog - offset);
  const Duration due = lane.pace_origin + offset;
  const timespec deadline{due / std::chrono::seconds(1), (due % std::chrono::seconds(1)).count()};
  while (monotonic_now() < due) {
    const std::uint32_t last_halted = header.halted_turn;
    if (last_halted == turn) return false;
    lane.page->resting_until.set(due.count());
    lane.page->calling.set(0);
    ::syscall(SYS_futex, &header.halted_turn, FUTEX_WAIT_BITSET, last_halted, &deadline, nullptr,
              FUTEX_BITSET_MATCH_ANY);
  }
  lane.page->calling.set(1);
  return true;
}

void record_counts(Lane& lane, const Tally& before, bool skipped) {
  lane.lowest_settled_bytes =
      std::min(lane.lowest_settled_bytes, lane.settled_bytes->load(std::memory_order_relaxed));
  const Tally after = lane.tally();
  const std::int64_t allocations = after.allocations - before.allocations;
  if (skipped) {
    lane.skipped.allocations += allocations;
    lane.skipped.requested_bytes += after.requested_bytes - before.requested_bytes;
  } else {
    lane.max_allocations_per_call = std::max(lane.max_allocations_per_call, allocations);
  }
}

// For pacing and counting, whose work between calls must not be timed.
template <ClockKind clock>
void call_one_by_one(Lane& lane, std::uint64_t quota, std::uint32_t turn) {
  const WorkerSetup setup = lane.header->setup;
  ThreadPage& page = *lane.page;
  InputCursor cursor(lane);
  while (page.calls.get() < quota && !halted(*lane.header, turn)) {
    if (setup.rate > 0 && !wait_until_due(lane, turn)) return;
    const Tally before = lane.tally != nullptr ? lane.tally() : Tally{};
    const std::uint64_t start = setup.timed ? read_ticks<clock>() : 0;
    const int status = booked_call(lane, lane.call, lane.state, cursor.input());
    const std::uint64_t end = setup.timed ? read_ticks<clock>() : 0;
    const bool skipped = status != 0 && record_status(lane, status);
    if (setup.timed && !skipped && lane.own_ticks == nullptr) record_time(page, start, end);
    if (setup.timed && lane.own_ticks != nullptr && *lane.own_ticks) record_time(page, 0, **lane.own_ticks);
    if (lane.tally != nullptr) record_counts(lane, before, skipped);
    cursor.advance(!skipped);
    page.calls.add(1);
  }
}

template <ClockKind clock>
void choose_loop(Lane& lane, std::uint64_t quota, std::uint32_t turn) {
  const WorkerSetup& setup = lane.header->setup;
  if (!setup.timed || setup.rate > 0 || lane.tally != nullptr || lane.own_ticks != nullptr)
    return call_one_by_one<clock>(lane, quota, turn);
  if (lane.inputs != nullptr) return time_back_to_back<clock, true>(lane, quota, turn);
  time_back_to_back<clock, false>(lane, quota, turn);
}

}  // namespace

void make_calls(Lane& lane, std::int64_t until_call, std::uint32_t turn) {
  const WorkerSetup& setup = lane.header->setup;
  const std::uint64_t quota = (until_call + setup.threads - 1 - lane.index) / setup.threads;
  lane.page->calling.set(1);
  if (setup.clock == ClockKind::cycle_counter) {
    choose_loop<ClockKind::cycle_counter>(lane, quota, turn);
  } else {
    choose_loop<ClockKind::monotonic>(lane, quota, turn);
  }
  lane.page->calling.set(0);
}

}  // namespace heapsoak::worker
