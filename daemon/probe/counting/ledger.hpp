#pragma once

#include "probe/counting/process.hpp"
#include "probe/hooks/real_allocator.hpp"

// Counts requests in the calling thread's account. What is inline here runs on every request.
namespace heapsoak::probe::ledger {

// So the peak is exact on one thread, and within this much for each other thread.
inline constexpr std::int64_t most_unsettled_bytes = 64 * kib;

// Null before a thread's first request, and while it is aside.
inline constinit thread_local Account* active_account = nullptr;
inline constinit thread_local std::uint64_t uncounted_requests = 0;

// The account of a thread that has stepped aside, opened if need be. `release_account` must follow.
Account& acquire_account();
void release_account();

// In the child of a fork: the account is the parent's.
void leave_account_behind();
// Once the process's purpose is known: its accounts may now have to sample and time.
void restart_events();

void settle(Account& mine);

// True if the account must be settled.
inline bool count_live(Account& mine, std::size_t usable) {
  const std::int64_t unsettled =
      mine.unsettled_bytes.load(std::memory_order_relaxed) + static_cast<std::int64_t>(usable);
  mine.unsettled_bytes.store(unsettled, std::memory_order_relaxed);
  return unsettled > mine.unsettled_ceiling;
}

inline bool sample_is_due(const Account& mine) { return mine.requested_bytes.get() >= mine.next_sample_at; }

// True if the account must be settled.
inline bool count_free(Account& mine, std::size_t usable) {
  mine.frees.add(1);
  const std::int64_t unsettled =
      mine.unsettled_bytes.load(std::memory_order_relaxed) - static_cast<std::int64_t>(usable);
  mine.unsettled_bytes.store(unsettled, std::memory_order_relaxed);
  return unsettled < -most_unsettled_bytes;
}

// The calling thread's account, or null if it has none yet.
const Account* own_account();
void forget_live_bytes();

}  // namespace heapsoak::probe::ledger
