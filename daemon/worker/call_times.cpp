#include "worker/call_times.hpp"

#include <utility>

namespace heapsoak::worker {

void CallTimes::fill(Sample& sample, std::span<const ThreadPage> threads) {
  std::array<std::uint64_t, latency_bucket_count> recent;
  sample.total_call_ticks = static_cast<std::int64_t>(sum_latency(threads, recent));
  std::uint64_t count = 0;
  for (std::size_t bucket = 0; bucket < recent.size(); ++bucket) {
    recent[bucket] -= std::exchange(before_[bucket], recent[bucket]);
    count += recent[bucket];
  }
  // A sample replaces an earlier one at the same call, and so must repeat its figures.
  if (std::exchange(calls_before_, sample.calls()) != sample.calls()) p99_ticks_ = slowest_ticks_ = {};
  std::uint64_t seen = 0;
  for (std::size_t bucket = 0; seen < count; ++bucket) {
    if (recent[bucket] == 0) continue;
    slowest_ticks_ = static_cast<std::int64_t>(bucket_middle(bucket));
    if (seen < count - count / 100) p99_ticks_ = slowest_ticks_;
    seen += recent[bucket];
  }
  sample.recent_p99_ticks = p99_ticks_;
  sample.recent_slowest_ticks = slowest_ticks_;
}

}  // namespace heapsoak::worker
