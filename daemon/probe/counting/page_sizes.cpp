#include "probe/counting/page_sizes.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "probe/counting/process.hpp"
#include "probe/pages.hpp"

namespace heapsoak::probe::page_sizes {
namespace {

// Pages that lie 128 GiB apart share an entry. It has their blocks' bytes above their number.
constexpr std::size_t entry_count = std::size_t{1} << 25;
constexpr int count_bits = 16;
constexpr std::uint64_t count_mask = (1 << count_bits) - 1;

std::atomic<std::uint64_t>* entries = nullptr;

std::atomic<std::uint64_t>& entry_of(const void* block) {
  return entries[(reinterpret_cast<std::uintptr_t>(block) >> 12) % entry_count];
}

}  // namespace

bool set_up() {
  entries = static_cast<std::atomic<std::uint64_t>*>(
      map_harness_pages(entry_count * sizeof *entries, MAP_NORESERVE));
  return entries != nullptr;
}

std::size_t enter(const void* block, std::size_t requested) {
  const std::size_t size = (std::max<std::size_t>(requested, 1) + 7) / 8 * 8;
  const std::uint64_t before = entry_of(block).fetch_add(size << count_bits | 1, std::memory_order_relaxed);
  // The page was full already, so its blocks have gone with their arena, or by a free that was inlined.
  if (before >> count_bits > 4096 + size / 2)
    process.region->freed_unseen_bytes += static_cast<std::int64_t>(size);
  return size;
}

std::optional<std::size_t> take_out(const void* block) {
  std::atomic<std::uint64_t>& entry = entry_of(block);
  for (std::uint64_t before = entry.load(std::memory_order_relaxed); (before & count_mask) != 0;) {
    const std::uint64_t mean = (before >> count_bits) / (before & count_mask);
    if (entry.compare_exchange_weak(before, before - (mean << count_bits | 1), std::memory_order_relaxed))
      return mean;
  }
  return std::nullopt;
}

}  // namespace heapsoak::probe::page_sizes
