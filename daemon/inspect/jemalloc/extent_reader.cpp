#include "inspect/jemalloc/extent_reader.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace heapsoak::jemalloc {
namespace {

// Four classes to each doubling. Redis builds its own with a quantum of 8, and all others have 16.
Word size_of_class(Word index, Word quantum) {
  if (quantum == 16 && index-- == 0) return 8;
  if (index < 4) return (index + 1) * quantum;
  const Word base = quantum << std::min<Word>(index / 4 + 1, 48);
  return base + (index % 4 + 1) * base / 4;
}

std::vector<AddressRange> joined(std::vector<AddressRange> ranges) {
  std::ranges::sort(ranges, {}, &AddressRange::begin);
  std::vector<AddressRange> all;
  for (const AddressRange range : ranges) {
    if (all.empty() || range.begin > all.back().end) all.push_back(range);
    all.back().end = std::max(all.back().end, range.end);
  }
  return all;
}

// Extents come and go while they are read, so a few may not fit.
std::optional<Heap> sum_up(const std::vector<Extent>& extents, Word quantum) {
  Heap heap;
  std::size_t misfits = 0;
  for (const Extent& each : extents) {
    const Word size = size_of_class(each.size_class(), quantum);
    if (each.is_slab() ? each.size() != std::lcm(size, page) || each.free_blocks() > each.size() / size
                       : each.size() - size > page) {
      ++misfits;
      continue;
    }
    const Word blocks = each.is_slab() ? each.size() / size - each.free_blocks() : 1;
    heap.bytes_in_use += static_cast<std::int64_t>(blocks * size);
    heap.active_bytes += static_cast<std::int64_t>(each.is_slab() ? each.size() : size);
    glibc::BlockTally::Count& count = heap.tally.by_size_class[size];
    count = {count.blocks + static_cast<double>(blocks), count.bytes + static_cast<double>(blocks * size),
             size, size};
  }
  return !extents.empty() && 50 * misfits <= extents.size() ? std::optional(heap) : std::nullopt;
}

}  // namespace

std::variant<Heap, UnreadCause> ExtentReader::read(MemoryView& memory, std::span<const MemoryArea> areas,
                                                   const glibc::IsOverdue& is_overdue) {
  if (!tree_) tree_ = PageTree::find(memory, areas);
  if (!tree_) return UnreadCause::unknown_layout;
  auto [records, ranges] = tree_->read(memory, is_overdue);
  std::ranges::sort(records);
  std::vector<Extent> active;
  std::array<Word, page / sizeof(Word)> words{};
  Word page_in_hand = 0;
  for (const auto& [record, own_page] : records) {
    if (std::exchange(page_in_hand, record / page * page) != record / page * page) {
      if (is_overdue()) return UnreadCause::out_of_time;
      words = memory.read<decltype(words)>(page_in_hand).value_or(decltype(words){});
      ranges.push_back({page_in_hand, page_in_hand + page});
    }
    const Word* fields = &words.at(record % page / sizeof(Word));
    const Extent extent{fields[0], fields[1], fields[2]};
    if (extent.start() != own_page) continue;
    ranges.push_back({extent.start(), extent.start() + extent.size()});
    if (extent.is_active()) active.push_back(extent);
  }
  if (memory.reads_stopped_by_swap() > 0) return UnreadCause::swapped_out;
  std::optional<Heap> heap = sum_up(active, 16);
  if (!heap) heap = sum_up(active, 8);
  if (!heap) return is_overdue() ? UnreadCause::out_of_time : UnreadCause::unknown_layout;
  heap->extent = joined(std::move(ranges));
  return *heap;
}

}  // namespace heapsoak::jemalloc
