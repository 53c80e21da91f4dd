#pragma once

#include "probe/counting/counter.hpp"
#include "probe/region.hpp"

namespace heapsoak::probe {

inline Tally tally_of(const Account& account) {
  std::uint64_t allocations = 0;
  for (const SharedCounter& count : account.sizes) allocations += count.get();
  return {static_cast<std::int64_t>(allocations), static_cast<std::int64_t>(account.requested_bytes.get())};
}

inline Tally tally_of(const Region& region) {
  Tally sum;
  for (const Account& each : region.open_accounts()) {
    const Tally tally = tally_of(each);
    sum.allocations += tally.allocations;
    sum.requested_bytes += tally.requested_bytes;
  }
  return sum;
}

inline HeapTotals totals_of(const Region& region) {
  HeapTotals sum{.live_bytes = live_bytes_in(region)};
  std::int64_t peak = *sum.live_bytes;
  for (const Account& each : region.open_accounts()) {
    sum.frees += static_cast<std::int64_t>(each.frees.get());
    sum.aligned_allocations += static_cast<std::int64_t>(each.aligned_allocations.get());
    sum.tally.requested_bytes += static_cast<std::int64_t>(each.requested_bytes.get());
    peak = std::max(peak, each.peak_live_bytes.load(std::memory_order_relaxed));
    for (std::size_t i = 0; i < size_class_count; ++i) sum.sizes[i] += each.sizes[i].get();
  }
  for (const std::uint64_t count : sum.sizes) sum.tally.allocations += static_cast<std::int64_t>(count);
  sum.peak_live_bytes = peak;
  if (!region.identity.knows_usable_sizes) sum.live_bytes = sum.peak_live_bytes = Figure();
  return sum;
}

}  // namespace heapsoak::probe
