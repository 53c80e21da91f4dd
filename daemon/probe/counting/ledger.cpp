#include "probe/counting/ledger.hpp"

namespace heapsoak::probe::ledger {
namespace {

constexpr std::size_t reuse_attempts = 16;

constinit thread_local Account* kept_account = nullptr;
constinit thread_local bool is_aside = false;
// Threads that find every account taken share the last one.
constinit SpinLock shared_account_lock;
std::size_t reuse_cursor = 0;

std::span<Account> open_accounts_of(Region& region) {
  return {region.accounts.data(), region.account_count.load(std::memory_order_acquire)};
}

// A thread frees after its last destructor has run, so only its death releases its account.
// The counts stay in the account, and the next owner adds to them.
Account* find_orphan(Region& region) {
  const std::span<Account> open = open_accounts_of(region);
  for (std::size_t tried = 0; tried < std::min(reuse_attempts, open.size()); ++tried) {
    Account& candidate = open[reuse_cursor++ % open.size()];
    if (&candidate != &region.accounts.back() && ::tgkill(region.pid, candidate.owner, 0) != 0 &&
        errno == ESRCH)
      return &candidate;
  }
  return nullptr;
}

Account& open_account() {
  Region& region = own_region();
  const int callers_errno = errno;
  const std::lock_guard guard(region.account_lock);
  Account* account = sandbox::allows(sandbox::dead_threads) ? find_orphan(region) : nullptr;
  if (account == nullptr) {
    if (region.account_count < Region::most_accounts) ++region.account_count;
    account = &region.accounts[region.account_count - 1];
  }
  account->owner = sandbox::allows(sandbox::own_pages) ? ::gettid() : 0;
  errno = callers_errno;
  return *account;
}

bool shares_account() { return kept_account != nullptr && kept_account == &process.region->accounts.back(); }

}  // namespace

Account& acquire_account() {
  if (kept_account == nullptr) kept_account = &open_account();
  if (shares_account()) shared_account_lock.lock();
  return *kept_account;
}

void release_account() {
  if (shares_account()) shared_account_lock.unlock();
}

void leave_account_behind() {
  kept_account = nullptr;
  shared_account_lock.reset();
}

void restart_events() {
  for (Account& each : open_accounts_of(own_region())) {
    each.next_sample_at = 0;
    each.calls_until_timed = 0;
  }
}

void settle(Account& mine) {
  std::atomic<std::int64_t>& settled_bytes = process.region->settled_bytes;
  std::int64_t unsettled = mine.unsettled_bytes.load(std::memory_order_relaxed);
  if (unsettled > most_unsettled_bytes || unsettled < -most_unsettled_bytes) {
    mine.unsettled_bytes.store(0, std::memory_order_relaxed);
    const std::int64_t before = settled_bytes.fetch_add(unsettled, std::memory_order_relaxed);
    if (unsettled < 0) process.region->low_point.note(before + unsettled);
    unsettled = 0;
  }
  const std::int64_t settled = settled_bytes.load(std::memory_order_relaxed);
  const std::int64_t peak =
      std::max(settled + unsettled, mine.peak_live_bytes.load(std::memory_order_relaxed));
  mine.peak_live_bytes.store(peak, std::memory_order_relaxed);
  mine.unsettled_ceiling = std::min(most_unsettled_bytes, peak - settled);
}

const Account* own_account() { return kept_account; }

void forget_live_bytes() {
  own_region().settled_bytes = 0;
  for (Account& each : open_accounts_of(own_region())) {
    each.unsettled_bytes = 0;
    each.unsettled_ceiling = 0;
    each.peak_live_bytes = 0;
  }
}

}  // namespace heapsoak::probe::ledger

namespace heapsoak::probe {

bool step_aside() {
  using namespace ledger;
  // The fast path steps aside by clearing active_account alone.
  if (is_aside || (active_account == nullptr && kept_account != nullptr && !shares_account())) return false;
  active_account = nullptr;
  return is_aside = true;
}

void step_back() {
  using namespace ledger;
  is_aside = false;
  active_account = shares_account() ? nullptr : kept_account;
}

}  // namespace heapsoak::probe
