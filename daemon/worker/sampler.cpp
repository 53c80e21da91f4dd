#include "worker/sampler.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "base/cpu_time.hpp"
#include "worker/channel.hpp"

namespace heapsoak::worker {
namespace {

// glibc's statistics walk every free block, which can take tens of milliseconds.
constexpr Duration cheap_statistics = std::chrono::microseconds(300);
constexpr int running_time_per_statistics_time = 50;
// For each thread. Two readings of the settled bytes can be off by that.
constexpr std::int64_t least_dip = 128 * kib;

// The sampler's buffers lie on the stack. Touching it first makes them part of the harness's bytes.
[[gnu::noinline]] void touch_stack() {
  std::array<volatile char, 96 * kib> stack;
  for (std::size_t at = 0; at < stack.size(); at += kib) stack[at] = 0;
}

}  // namespace

Sampler::Sampler(const ServingAllocator& allocator, const Counter* counter, std::span<Lane> lanes)
    : allocator_(allocator),
      counter_(counter),
      lanes_(lanes),
      account_(allocator),
      status_descriptor_(::open("/proc/self/status", O_RDONLY | O_CLOEXEC)),
      checkpoint_(map_table<protocol::Checkpoint>(1).front()),
      call_times_(map_table<CallTimes>(1).front()) {}

void Sampler::before_module_loads() {
  touch_stack();
  // A first sample brings in the code and the allocator's tables that later ones use.
  sample_at_any_cost();
  const std::optional<MemoryStatus> memory = read_memory_status(status_descriptor_);
  if (!memory) refuse("cannot read /proc/self/status; is /proc mounted?");
  account_.settle_harness(*memory);
  if (counter_ != nullptr) counter_->forget_live_bytes();
}

void Sampler::before_first_call() {
  faults_at_start_ = faults();
  if (counter_ != nullptr) heap_at_start_ = counter_->totals();
}

void Sampler::leave_out_since(const HeapTotals& before) {
  const HeapTotals now = counter_->totals();
  const std::int64_t allocations = now.tally.allocations - before.tally.allocations;
  heap_at_start_.tally.allocations += allocations;
  heap_at_start_.tally.requested_bytes += now.tally.requested_bytes - before.tally.requested_bytes;
  heap_at_start_.frees += now.frees - before.frees;
  for (std::size_t i = 0; i < size_class_count; ++i)
    heap_at_start_.sizes[i] += now.sizes[i] - before.sizes[i];
  abandoned_blocks_ = abandoned_blocks_.value_or(0) + now.frees - before.frees - allocations;
}

Sampler::Faults Sampler::faults() const {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return {usage.ru_minflt - faults_at_start_.minor, usage.ru_majflt - faults_at_start_.major};
}

void Sampler::add_counts(protocol::TurnDone& done) const {
  const HeapTotals heap = counter_->totals();
  Tally skipped;
  std::int64_t most = 0;
  for (const Lane& lane : lanes_) {
    skipped.allocations += lane.skipped.allocations;
    skipped.requested_bytes += lane.skipped.requested_bytes;
    most = std::max(most, lane.max_allocations_per_call);
  }
  Sample& sample = done.reading;
  sample.allocations = heap.tally.allocations - heap_at_start_.tally.allocations;
  sample.allocated_bytes = heap.tally.requested_bytes - heap_at_start_.tally.requested_bytes;
  sample.aligned_allocations = heap.aligned_allocations - heap_at_start_.aligned_allocations;
  sample.frees = heap.frees - heap_at_start_.frees;
  sample.abandoned_blocks = abandoned_blocks_;
  sample.skipped_allocations = skipped.allocations;
  sample.skipped_allocated_bytes = skipped.requested_bytes;
  sample.max_allocations_per_call = most;
  sample.live_bytes = heap.live_bytes;
  sample.peak_live_bytes = heap.peak_live_bytes;
  for (std::size_t i = 0; i < size_class_count; ++i) done.sizes[i] = heap.sizes[i] - heap_at_start_.sizes[i];
}

protocol::TurnDone Sampler::reading() const {
  protocol::TurnDone done;
  Sample& sample = done.reading;
  for (const Lane& lane : lanes_) {
    sample.age += static_cast<std::int64_t>(lane.page->calls.get());
    sample.failed_calls += static_cast<std::int64_t>(lane.page->failed_calls.get());
    sample.skipped_calls += static_cast<std::int64_t>(lane.page->skipped_calls.get());
    done.reached_call = std::max(done.reached_call, lane.next_call() + 1 - std::ssize(lanes_));
  }
  sample.time_ns = monotonic_now().count();
  sample.running_ns = running_.count();
  if (const Inputs* inputs = lanes_.front().inputs) sample.inputs_used = inputs->used_count();
  const Faults so_far = faults();
  sample.minor_faults = so_far.minor;
  sample.major_faults = so_far.major;
  if (const std::optional<MemoryStatus> memory = read_memory_status(status_descriptor_)) {
    sample.resident_bytes = memory->resident;
    sample.peak_resident_bytes = memory->peak_resident;
  }
  if (counter_ != nullptr) add_counts(done);
  return done;
}

// Samples come at even counts of calls, and so can miss every trough of a cycle.
void Sampler::add_low_point(Sample& sample) {
  const std::int64_t now = counter_->settled_bytes()->load(std::memory_order_relaxed);
  const std::int64_t lower_end = std::min(std::exchange(settled_bytes_, now), now);
  std::int64_t lowest = now;
  for (Lane& lane : lanes_) lowest = std::min(lowest, std::exchange(lane.lowest_settled_bytes, now));
  if (sample.live_bytes && lower_end - lowest > least_dip * std::ssize(lanes_))
    sample.lowest_live_bytes = *sample.live_bytes - (now - lowest);
}

void Sampler::add_times(Sample& sample) {
  call_times_.fill(sample, {lanes_.front().page, lanes_.size()});
  sample.cpu_ns = own_cpu_time().count();
  for (const Lane& lane : lanes_) {
    const std::optional<Duration> queued = queued_time_of(lane.thread);
    if (!queued) return void(sample.queued_ns = {});
    sample.queued_ns += queued->count();
  }
}

Sample Sampler::sample() {
  Sample sample = reading().reading;
  if (counter_ != nullptr) add_low_point(sample);
  if (lanes_.front().header->setup.timed) add_times(sample);
  const std::optional<MemoryStatus> memory = read_memory_status(status_descriptor_);
  if (!memory) return sample;
  sample.resident_bytes = memory->resident;
  const bool affordable = running_ >= next_statistics_;
  const Duration start = monotonic_now();
  const AllocatorAdapter* adapter = allocator_.adapter;
  if (affordable && adapter != nullptr && adapter->read_statistics != nullptr)
    adapter->read_statistics(sample);
  const Duration after_statistics = monotonic_now();
  account_.fill(sample, *memory, affordable);
  // Behind an unknown allocator it is the account that asks glibc.
  const Duration cost = (adapter != nullptr ? after_statistics : monotonic_now()) - start;
  if (affordable && cost > cheap_statistics)
    next_statistics_ = running_ + cost * running_time_per_statistics_time;
  return sample;
}

Sample Sampler::sample_at_any_cost() {
  next_statistics_ = {};
  const Sample taken = sample();
  next_statistics_ = {};
  return taken;
}

void Sampler::send_checkpoint() {
  std::array<std::uint64_t, latency_bucket_count> counts;
  const Faults so_far = faults();
  checkpoint_.total_ticks = sum_latency({lanes_.front().page, lanes_.size()}, counts);
  checkpoint_.faults = so_far.minor + so_far.major;
  checkpoint_.calls = 0;
  for (const Lane& lane : lanes_) checkpoint_.calls += static_cast<std::int64_t>(lane.page->calls.get());
  std::size_t used = 0;
  for (std::size_t bucket = 0; bucket < counts.size(); ++bucket) {
    if (counts[bucket] > 0) checkpoint_.buckets[used++] = {bucket, counts[bucket]};
  }
  send_bytes(protocol::Reply::checkpoint, &checkpoint_,
             offsetof(protocol::Checkpoint, buckets) + used * sizeof(BucketCount));
}

}  // namespace heapsoak::worker
