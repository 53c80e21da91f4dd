#include "probe/counting/sampling.hpp"

#include <limits>
#include <utility>

#include "base/random.hpp"
#include "probe/counting/own_stack.hpp"
#include "probe/counting/process.hpp"
#include "probe/counting/purge.hpp"
#include "probe/hooks/real_allocator.hpp"
#include "probe/moments/moment.hpp"

namespace heapsoak::probe {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t mean_calls_between_timings = 512;
constexpr std::uint64_t least_interval = 256;
constexpr std::uint64_t greatest_interval = 64 * mib;
// Sampling gets this share of a thread's time. Nobody reads a twin's times.
constexpr double programs_sampling_share = 0.01;
constexpr double twins_sampling_share = 0.05;
// A young thread may exceed that share, so that a run of a second has samples too.
constexpr std::uint64_t samples_while_young = 256;
// More threads than this divide the shares and the samples of so many among them.
constexpr std::uint64_t threads_with_own_share = 32;
// So that the table has room whatever the size of the heap.
constexpr std::uint64_t samples_of_live_heap = 4096;
constexpr Duration longest_credible_cost = 50us;
constexpr Duration longest_wait_for_sample = 20ms;
// A gap of a longer interval is cut short if that wait is exceeded.
constexpr std::uint64_t longest_awaited_interval = 64 * kib;
// A count that has reached this stays there.
constexpr std::uint8_t crowded_spot = std::numeric_limits<std::uint8_t>::max();

std::uint64_t draw(Account& mine) {
  if (mine.random == 0) mine.random = monotonic_now().count();
  return mine.random = Random(mine.random).next();
}

std::uint64_t threads_to_a_share() {
  return 1 + process.region->open_accounts().size() / threads_with_own_share;
}

void choose_interval(Account& mine) {
  const std::int64_t live = process.region->settled_bytes.load(std::memory_order_relaxed);
  const std::uint64_t wanted =
      std::max(std::min(mine.affordable_interval,
                        mine.requested_bytes.get() / samples_while_young * threads_to_a_share()),
               std::max<std::int64_t>(live, 0) / samples_of_live_heap);
  mine.sample_interval = std::clamp(wanted, least_interval, greatest_interval);
}

// Even gaps give steadier sums. But one that may be cut short must be as likely to end at any byte, or the
// bytes just after a sample would go unseen. None is longer than one and a half intervals.
void draw_gap(Account& mine, bool follows_sample) {
  choose_interval(mine);
  const std::uint64_t interval = mine.sample_interval;
  mine.is_gap_blank = interval > longest_awaited_interval;
  if (!mine.is_gap_blank) {
    mine.next_sample_at += (follows_sample ? interval / 2 : 1) + draw(mine) % interval;
    return;
  }
  constexpr std::uint64_t steps = 16;
  for (std::uint64_t step = 0; step < steps * 3 / 2 && mine.is_gap_blank; ++step) {
    mine.is_gap_blank = draw(mine) % steps != 0;
    mine.next_sample_at += mine.is_gap_blank ? interval / steps : 1 + draw(mine) % (interval / steps);
  }
}

void start_sampling_at(Account& mine, std::uint64_t requested_bytes) {
  mine.next_sample_at = requested_bytes;
  draw_gap(mine, false);
}

void learn_cost(Account& mine, Duration start) {
  const Duration now = monotonic_now();
  const auto cost = static_cast<double>(std::min(now - start, longest_credible_cost).count());
  const auto period = static_cast<double>((now - std::exchange(mine.last_sample_time, now)).count() + 1);
  const auto bytes = static_cast<double>(mine.requested_bytes.get() -
                                         std::exchange(mine.last_sample_at, mine.requested_bytes.get()));
  const double share = (process.is_program() ? programs_sampling_share : twins_sampling_share) /
                       static_cast<double>(threads_to_a_share());
  const double affordable = std::min<double>(bytes / period * cost / share, greatest_interval);
  // A period counts by its length, or the pace within a burst would be taken for the thread's.
  const double weight = std::min(0.25, period / static_cast<double>(longest_wait_for_sample.count()));
  mine.affordable_interval = static_cast<std::uint64_t>(
      static_cast<double>(mine.affordable_interval) * (1 - weight) + affordable * weight);
}

// Points are strewn over the requested bytes, and a block stands for the gaps of those that fall in it. A
// block too large to be missed stands for itself, and is left out of the stream.
SampledBlock weigh(Account& mine, std::size_t requested, std::size_t usable) {
  if (requested >= mine.sample_interval * 3 / 2) {
    if (mine.sample_interval > longest_awaited_interval) {
      start_sampling_at(mine, mine.requested_bytes.get());
    } else {
      mine.next_sample_at += requested;
      choose_interval(mine);
    }
    return {.bytes = static_cast<std::int64_t>(std::max(usable, requested))};
  }
  double bytes = 0;
  while (mine.next_sample_at <= mine.requested_bytes.get()) {
    if (!mine.is_gap_blank) bytes += static_cast<double>(mine.sample_interval);
    draw_gap(mine, !mine.is_gap_blank);
  }
  if (usable > requested && requested > 0)
    bytes *= static_cast<double>(usable) / static_cast<double>(requested);
  return {.bytes = static_cast<std::int64_t>(bytes),
          .variance = static_cast<float>(bytes * bytes),
          .blocks =
              static_cast<float>(bytes / static_cast<double>(std::max({usable, requested, std::size_t{1}})))};
}

void change_totals(std::uintptr_t address, const SampledBlock& block, int sign) {
  add_to_its_stack(block, sign);
  if (std::atomic<std::uint8_t>& spot = spot_of(address); spot != crowded_spot)
    spot.store(spot.load(std::memory_order_relaxed) + sign, std::memory_order_relaxed);
}

std::optional<SampledBlock> take_out(std::uintptr_t address) {
  const std::optional<SampledBlock> block = process.region->sampled.take(address);
  if (block) change_totals(address, *block, -1);
  return block;
}

void put_in(Account& mine, SampledBlocks::Entry entry) {
  SampledBlocks& sampled = process.region->sampled;
  // It is there only if it was freed behind the probe's back.
  if (const auto stale = take_out(entry.address)) process.region->freed_unseen_bytes += stale->bytes;
  if (!sampled.put(entry)) {
    const SampledBlocks::Entry rival = sampled.lightest_rival(entry.address);
    take_out(rival.address);
    entry = SampledBlocks::merged(rival, entry, draw(mine));
    sampled.put(entry);
  }
  change_totals(entry.address, entry.block, 1);
}

void tally_block(std::size_t requested) {
  with_own_stack(SiteKind::heap, [&](std::uint32_t stack) {
    StackTotals& totals = process.region->stacks[stack];
    ++totals.live_bytes;
    totals.variance = totals.variance + static_cast<double>(requested);
  });
}

void follow_block(Account& mine, void* block, SampledBlock sampled) {
  with_own_stack(SiteKind::heap, [&](std::uint32_t stack) {
    sampled.stack = stack;
    put_in(mine, {reinterpret_cast<std::uintptr_t>(block), sampled});
  });
}

std::uint64_t read_own_clock() {
  return process.clock == ClockKind::cycle_counter ? read_ticks<ClockKind::cycle_counter>()
                                                   : read_ticks<ClockKind::monotonic>();
}

}  // namespace

void sample_block(Account& mine, void* block, std::size_t requested, std::size_t usable) {
  purge_if_asked();
  if (process.purpose == Purpose::tally) return tally_block(requested);
  if (process.purpose == Purpose::census)
    return follow_block(mine, block, {.bytes = 1, .variance = static_cast<float>(requested)});
  if (!process.samples_stacks() || !sandbox::allows(sandbox::sampling)) {
    mine.next_sample_at = std::numeric_limits<std::uint64_t>::max();
    return;
  }
  if (mine.next_sample_at == 0) {
    start_sampling_at(mine, mine.requested_bytes.get() - requested);
    if (mine.next_sample_at > mine.requested_bytes.get()) return;
  }
  const SampledBlock sampled = weigh(mine, requested, usable);
  if (sampled.bytes == 0) return;
  const Duration start = monotonic_now();
  follow_block(mine, block, sampled);
  learn_cost(mine, start);
}

std::optional<SampledBlock> unsample_block(void* block) {
  const auto address = reinterpret_cast<std::uintptr_t>(block);
  if (!may_be_sampled(block) || !process.region->sampled.holds(address) || !owns_region())
    return std::nullopt;
  const std::lock_guard guard(process.region->sample_lock);
  return take_out(address);
}

void resample_block(Account& mine, void* block, const SampledBlock& sampled) {
  const std::lock_guard guard(process.region->sample_lock);
  put_in(mine, {reinterpret_cast<std::uintptr_t>(block), sampled});
}

void forget_sampled_addresses() { ::madvise(sampled_spots.data(), sampled_spots.size(), MADV_DONTNEED); }

namespace {

void* timed(Account& mine, auto allocate) {
  if (!sandbox::allows(sandbox::sampling)) return allocate();
  // A new account's first call sets the allocator's thread up, and would be timed far more than its share.
  const bool is_first = mine.calls_until_timed < 0;
  mine.calls_until_timed = static_cast<std::int64_t>(1 + draw(mine) % (2 * mean_calls_between_timings - 1));
  // An interval that suited a burst would leave the quiet time after it without samples.
  if (mine.affordable_interval > longest_awaited_interval &&
      monotonic_now() - mine.last_sample_time > longest_wait_for_sample) {
    mine.affordable_interval /= 2;
    if (mine.sample_interval > longest_awaited_interval) start_sampling_at(mine, mine.requested_bytes.get());
  }
  if (!process.is_program() || is_first) return allocate();
  const std::uint64_t start = read_own_clock();
  void* block = allocate();
  const std::uint64_t end = read_own_clock();
  const std::uint64_t ticks = end > start ? end - start : 0;
  process.region->malloc_latency[latency_bucket(ticks)].fetch_add(1, std::memory_order_relaxed);
  process.region->malloc_ticks.fetch_add(ticks, std::memory_order_relaxed);
  const int callers_errno = errno;
  refresh_statistics();
  errno = callers_errno;
  purge_if_asked();
  at_moment(Moment::allocation);
  return block;
}

}  // namespace

void* timed_malloc(Account& mine, std::size_t size) {
  return timed(mine, [size] { return resolved.malloc(size); });
}

void* timed_request(Account& mine, OtherRequest& other) {
  return timed(mine, [&] { return other.perform(); });
}

}  // namespace heapsoak::probe
