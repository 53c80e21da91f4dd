#include "probe/resident_account.hpp"

#include <fcntl.h>
#include <malloc.h>

#include <algorithm>
#include <charconv>
#include <string_view>

#include "allocators/list.hpp"
#include "base/units.hpp"
#include "probe/mapping_table.hpp"

namespace heapsoak {
namespace {

std::uintptr_t current_break() { return static_cast<std::uintptr_t>(::syscall(SYS_brk, 0L)); }

// Field 47 of /proc/self/stat. The second field is a name that may hold anything, and ends at ')'.
std::uintptr_t initial_break() {
  std::array<char, 2048> text;
  const int file = ::open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
  const ssize_t length = ::read(file, text.data(), text.size());
  ::close(file);
  std::string_view rest(text.data(), std::max<ssize_t>(length, 0));
  rest.remove_prefix(rest.rfind(')') + 1);
  for (int field = 2; field < 47; ++field) rest.remove_prefix(rest.find(' ') + 1);
  std::uintptr_t start = 0;
  std::from_chars(rest.data(), rest.data() + rest.size(), start);
  return start != 0 ? start : current_break();
}

}  // namespace

std::int64_t resident_bytes_in(AddressRange range) {
  const auto page = static_cast<std::uintptr_t>(::getpagesize());
  std::array<unsigned char, 16384> states;
  std::int64_t pages = 0;
  for (std::uintptr_t at = range.begin / page * page; at < range.end; at += states.size() * page) {
    const std::size_t count = std::min(states.size(), (range.end - at + page - 1) / page);
    if (::mincore(reinterpret_cast<void*>(at), count * page, states.data()) != 0) continue;
    for (std::size_t i = 0; i < count; ++i) pages += states[i] & 1;
  }
  return pages * static_cast<std::int64_t>(page);
}

ResidentAccount::ResidentAccount(const ServingAllocator& allocator)
    : allocator_(allocator), break_start_(initial_break()) {}

std::optional<ResidentAccount::SeenBytes> ResidentAccount::look() const {
  SeenBytes seen{.allocators = resident_bytes_in({break_start_, current_break()})};
  if (!allocator_.is_glibc()) seen.allocators += resident_bytes_in(allocator_.core.zeroed_data);
  const std::lock_guard guard(process_mappings().lock);
  if (!process_mappings().complete()) return std::nullopt;
  for (const Mapping& mapping : process_mappings().all()) {
    const bool by_allocator = allocator_.provider.extent.contains(mapping.caller) ||
                              allocator_.core.extent.contains(mapping.caller);
    (by_allocator ? seen.allocators : seen.others) += resident_bytes_in(mapping.range);
  }
  return seen;
}

// An unknown allocator may be a wrapper around glibc's, so it is asked about too.
std::int64_t ResidentAccount::unseen_glibc_bytes(const Sample& sample) const {
  if (allocator_.adapter != nullptr && !allocator_.is_glibc()) return 0;
  Sample statistics = sample;
  if (!statistics.allocator_mapped_bytes) glibc_allocator.adapter.read_statistics(statistics);
  const auto in_break = static_cast<std::int64_t>(current_break() - break_start_);
  return std::max<std::int64_t>(0, *statistics.allocator_mapped_bytes - in_break);
}

void ResidentAccount::settle_harness(const MemoryStatus& memory) {
  const SeenBytes seen = look().value_or(SeenBytes{});
  harness_bytes_ = memory.resident - seen.allocators;
  at_start_ = memory;
  harness_anonymous_bytes_ = memory.anonymous - seen.allocators - seen.others;
}

void ResidentAccount::fill(Sample& sample, const MemoryStatus& memory, bool may_walk_heap) {
  sample.file_bytes = std::max<std::int64_t>(0, memory.file - at_start_.file);
  sample.shared_bytes = std::max<std::int64_t>(0, memory.shared - at_start_.shared);
  sample.swapped_bytes = memory.swapped;
  const std::optional<SeenBytes> seen = look();
  if (!seen) return;
  const std::int64_t rest = std::max<std::int64_t>(
      0, memory.anonymous - harness_anonymous_bytes_ - table_bytes_ - seen->allocators - seen->others);
  // Only glibc can say whether a change is its own, so the last answer holds for small ones alone.
  const auto small_change = std::max<std::int64_t>(64 * kib, memory.resident / 200);
  if (may_walk_heap || std::abs(rest - rest_at_last_walk_) > small_change) {
    unexplained_bytes_ = std::max<std::int64_t>(0, rest - unseen_glibc_bytes(sample));
    rest_at_last_walk_ = rest;
  }
  const bool glibc_may_hold_more = allocator_.is_glibc() || allocator_.adapter == nullptr;
  const std::int64_t unseen = glibc_may_hold_more ? std::max<std::int64_t>(0, rest - unexplained_bytes_) : 0;
  // The kernel's counters are batched, so the parts are cut to fit the whole.
  sample.harness_bytes = std::min(harness_bytes_ + table_bytes_, memory.resident);
  sample.held_bytes = std::min(seen->allocators + unseen, memory.resident - *sample.harness_bytes);
}

}  // namespace heapsoak
