#include "watcher/tree_counts.hpp"

#include <fmt/core.h>

#include <set>

#include "probe/region_totals.hpp"

namespace heapsoak {
namespace {

// Counts are read while they change, so one contradiction proves nothing.
constexpr int telling_contradictions = 3;
// Libraries allocate and free a little before the probe is set up.
constexpr std::int64_t tolerated_bytes = 256 * kib;
constexpr std::int64_t tolerated_frees = 4096;
constexpr std::int64_t tolerated_unseen_bytes = 16 * kib;

std::string contradiction_in(const probe::Region& region, std::int64_t mapped_bytes) {
  const HeapTotals totals = probe::totals_of(region);
  const std::int64_t live = totals.live_bytes.value_or(0);
  if (mapped_bytes > 0 && live > mapped_bytes + tolerated_bytes) {
    return fmt::format("{} would be live in a process that has mapped {}",
                       format_bytes(static_cast<double>(live)),
                       format_bytes(static_cast<double>(mapped_bytes)));
  }
  if (region.freed_unseen_bytes > std::max(tolerated_unseen_bytes, live / 4))
    return "the allocator hands out blocks again that were never seen to be freed";
  // The child of a fork frees its parent's blocks too.
  if (live < -tolerated_bytes ||
      (region.inherited_bytes == 0 && totals.frees > totals.tally.allocations + tolerated_frees))
    return "more blocks are freed than were seen to be allocated";
  return {};
}

std::int64_t own_live_bytes(const probe::Region& region) {
  return std::max<std::int64_t>(0, probe::live_bytes_in(region) - region.inherited_bytes);
}

template <typename Child>
void take_reaped(const probe::ReapedChildren<Child>& children, std::uint32_t& taken,
                 std::vector<Child>& into) {
  const std::uint32_t count = children.count;
  const auto most = static_cast<std::uint32_t>(children.latest.size());
  if (count - taken > most) taken = count - most;
  for (; taken != count && children.at(taken).pid != 0; ++taken) into.push_back(children.at(taken));
}

}  // namespace

void TreeCounts::Sums::add_counts(const HeapTotals& more) {
  heap.tally.allocations += more.tally.allocations;
  heap.tally.requested_bytes += more.tally.requested_bytes;
  heap.frees += more.frees;
  heap.aligned_allocations += more.aligned_allocations;
  for (std::size_t size = 0; size < size_class_count; ++size) heap.sizes[size] += more.sizes[size];
}

void TreeCounts::Sums::add_latency(const probe::Region& region) {
  // Reading would make the pages resident.
  if (region.malloc_ticks == 0) return;
  ticks += region.malloc_ticks;
  for (std::size_t bucket = 0; bucket < latency_bucket_count; ++bucket)
    latency[bucket] += region.malloc_latency[bucket].load(std::memory_order_relaxed);
}

void TreeCounts::admit(ProbedProcess process) {
  retire(process.pid);
  const probe::Identity& identity = process.region->identity;
  has_counted_ = has_counted_ || !identity.is_bypassed;
  knows_live_bytes_ = knows_live_bytes_ && identity.knows_usable_sizes;
  const std::int64_t inherited = process.region->inherited_bytes;
  const pid_t pid = process.pid;
  by_pid_[pid] = living_.insert(living_.end(), {std::move(process), inherited});
}

void TreeCounts::retire(pid_t pid) {
  Counted* found = find(pid);
  if (found == nullptr) return;
  const HeapTotals totals = probe::totals_of(*found->process.region);
  retired_.add_counts(totals);
  retired_.add_latency(*found->process.region);
  peak_live_bytes_ = std::max(peak_live_bytes_, totals.peak_live_bytes.value_or(0));
  bytes_left_by_retired_ += own_live_bytes(*found->process.region);
  take_children_of(*found);
  take_files_of(*found);
  crossings_.note(pid, *found->process.region);
  served_by_retired_.add(found->process.region->activity);
  living_.erase(by_pid_.extract(pid).mapped());
}

void TreeCounts::check_frees(pid_t pid, std::int64_t mapped_bytes) {
  Counted* found = find(pid);
  if (found == nullptr || !frees_unknown_because_.empty()) return;
  const std::string contradiction = contradiction_in(*found->process.region, mapped_bytes);
  found->contradictions_in_a_row = contradiction.empty() ? 0 : found->contradictions_in_a_row + 1;
  if (found->contradictions_in_a_row == telling_contradictions) frees_unknown_because_ = contradiction;
}

Figure TreeCounts::bytes_never_freed() const {
  if (!has_counted_ || !knows_live_bytes_ || !frees_unknown_because_.empty()) return {};
  std::int64_t bytes = bytes_left_by_retired_;
  for (const Counted& each : living_) bytes += own_live_bytes(*each.process.region);
  return bytes;
}

void TreeCounts::take_children_of(Counted& counted) {
  take_reaped(counted.process.region->crashed_children, counted.crashes_taken, crashed_children_);
  take_reaped(counted.process.region->failed_children, counted.failures_taken, failed_children_);
}

std::vector<probe::FailedChild> TreeCounts::take_failed_children() {
  return std::exchange(failed_children_, {});
}

void TreeCounts::take_written_files(
    const std::function<void(pid_t, const probe::WrittenFiles::Entry&)>& take) {
  for (Counted& each : living_) take_files_of(each);
  for (const auto& [pid, file] : std::exchange(written_files_, {})) take(pid, file);
}

void TreeCounts::take_files_of(Counted& counted) {
  const probe::WrittenFiles& files = counted.process.region->activity.written_files;
  const std::uint32_t count = files.count;
  const auto most = static_cast<std::uint32_t>(files.latest.size());
  if (count - counted.files_taken > most) counted.files_taken = count - most;
  for (; counted.files_taken != count; ++counted.files_taken)
    written_files_.emplace_back(counted.process.pid, files.latest.at(counted.files_taken % most));
}

void TreeCounts::Served::add(const probe::Activity& activity) {
  connections += activity.served.connections;
  bytes += activity.served.bytes;
  // In this order, so that there are never more errors than replies.
  error_replies += activity.served.error_replies;
  replies += activity.served.replies;
  files_opened += activity.files_opened;
}

TreeCounts::Served TreeCounts::served() const {
  Served sum = served_by_retired_;
  for (const Counted& each : living_) sum.add(each.process.region->activity);
  return sum;
}

void TreeCounts::fill_low_point(Sample& sample) {
  if (!sample.live_bytes) return;
  std::int64_t dips = 0;
  for (Counted& each : living_) {
    const probe::Region& region = *each.process.region;
    const std::int64_t present = probe::live_bytes_in(region);
    const std::int64_t dip =
        std::min(present - region.low_point.take(present), each.latest.live_bytes.value_or(0));
    each.latest.lowest_live_bytes = each.latest.live_bytes.value_or(0) - dip;
    dips += dip;
  }
  sample.lowest_live_bytes = *sample.live_bytes - dips;
}

Sample TreeCounts::counts_of(pid_t pid) const {
  const Counted* found = find(pid);
  const bool is_known = found != nullptr && !found->process.region->identity.is_bypassed && knows_live_bytes_;
  return is_known ? found->latest : Sample{};
}

std::vector<probe::CrashedChild> TreeCounts::take_crashed_children() {
  for (Counted& each : living_) take_children_of(each);
  return std::exchange(crashed_children_, {});
}

const Crossings& TreeCounts::crossings() {
  for (const Counted& each : living_) crossings_.note(each.process.pid, *each.process.region);
  return crossings_;
}

const probe::Region* TreeCounts::region_of(pid_t pid) const {
  Counted* found = find(pid);
  return found != nullptr ? found->process.region.get() : nullptr;
}

std::vector<const probe::Region*> TreeCounts::regions() const {
  std::vector<const probe::Region*> all;
  for (const Counted& each : living_) all.push_back(each.process.region.get());
  return all;
}

SizeCounts TreeCounts::fill(Sample& sample) {
  if (!has_counted_) return {};
  Sums sums{.heap = retired_.heap};
  std::int64_t live_bytes = 0;
  std::set<std::uint64_t> families;
  for (Counted& each : living_) {
    const HeapTotals totals = probe::totals_of(*each.process.region);
    sums.add_counts(totals);
    const std::int64_t live = totals.live_bytes.value_or(0);
    each.lowest_live_bytes = std::min(each.lowest_live_bytes, live);
    // What a fork shares counts once, as it does in the PSS: in the oldest process that has it.
    const bool is_oldest = families.insert(each.process.region->identity.family).second;
    each.latest = {.allocations = totals.tally.allocations,
                   .frees = totals.frees,
                   .allocated_bytes = totals.tally.requested_bytes,
                   .live_bytes = is_oldest ? live : live - each.lowest_live_bytes,
                   .peak_live_bytes = totals.peak_live_bytes};
    live_bytes += *each.latest.live_bytes;
    peak_live_bytes_ = std::max(peak_live_bytes_, totals.peak_live_bytes.value_or(0));
  }
  peak_live_bytes_ = std::max(peak_live_bytes_, live_bytes);
  sample.allocations = sums.heap.tally.allocations;
  sample.aligned_allocations = sums.heap.aligned_allocations;
  sample.allocated_bytes = sums.heap.tally.requested_bytes;
  if (frees_unknown_because_.empty()) sample.frees = sums.heap.frees;
  sample.abandoned_blocks = retired_.heap.tally.allocations - retired_.heap.frees;
  if (knows_live_bytes_ && frees_unknown_because_.empty()) {
    if (!living_.empty()) sample.live_bytes = live_bytes;
    sample.peak_live_bytes = peak_live_bytes_;
  }
  // The allocator's own figures of several processes would count what they share twice.
  if (living_.size() == 1) {
    const Sample statistics = living_.front().process.region->statistics.latest();
    for (Figure Sample::*figure : {&Sample::allocator_allocated_bytes, &Sample::allocator_active_bytes,
                                   &Sample::allocator_resident_bytes, &Sample::allocator_mapped_bytes,
                                   &Sample::allocator_retained_bytes})
      sample.*figure = statistics.*figure;
  }
  return sums.heap.sizes;
}

void TreeCounts::ask_for_purge() const {
  for (const probe::Region* region : regions()) region->purge.stage = probe::PurgeRequest::Stage::asked;
}

bool TreeCounts::awaits_purge() const {
  return std::ranges::any_of(regions(), [](const probe::Region* region) {
    return region->purge.stage == probe::PurgeRequest::Stage::asked ||
           region->purge.stage == probe::PurgeRequest::Stage::begun;
  });
}

Figure TreeCounts::purged_bytes() const {
  Figure sum;
  for (const probe::Region* region : regions()) {
    if (region->purge.stage == probe::PurgeRequest::Stage::done && region->purge.returned_bytes)
      sum = sum.value_or(0) + *region->purge.returned_bytes;
  }
  return sum;
}

Histogram TreeCounts::latency() const {
  Sums sums = retired_;
  for (const Counted& each : living_) sums.add_latency(*each.process.region);
  return Histogram::from_dense(sums.latency, sums.ticks);
}

}  // namespace heapsoak
