#include "inspect/glibc/mapped_chunks.hpp"

#include <algorithm>
#include <map>

namespace heapsoak::glibc {
namespace {

// The kernel joins and splits mappings as it likes.
std::vector<AddressRange> anonymous_ranges_beside(std::span<const MemoryArea> areas,
                                                  std::span<const AddressRange> heaps) {
  std::vector<AddressRange> ranges;
  for (const MemoryArea& area : areas) {
    const bool may_hold_chunks = area.name.empty() || area.name == "[anon: glibc: malloc]";
    if (area.device != 0 || !area.permissions.starts_with("rw") || !may_hold_chunks) continue;
    AddressRange range = area.range;
    auto own = std::ranges::upper_bound(heaps, range.begin, {}, &AddressRange::end);
    for (; own != heaps.end() && own->begin < range.end; ++own) {
      if (own->begin > range.begin) ranges.push_back({range.begin, own->begin});
      range.begin = std::min(own->end, range.end);
    }
    if (range.begin == range.end) continue;
    if (!ranges.empty() && ranges.back().end == range.begin) {
      ranges.back().end = range.end;
    } else {
      ranges.push_back(range);
    }
  }
  return ranges;
}

// 0 unless a chunk that has a mapping of its own starts there. From 2.43 on, its size leaves out its header.
Word size_of_chunks_mapping(MemoryView& memory, Word address, Word end) {
  const auto [size_before, head] = memory.read<std::array<Word, 2>>(address).value_or(std::array<Word, 2>{});
  for (const Word size : {head - Chunk::is_mapped, head - Chunk::is_mapped + offsetof(Chunk, next)}) {
    if (size_before == 0 && size % MemoryView::page_size == 0 && size <= end - address) return size;
  }
  return 0;
}

}  // namespace

// They are looked for where a mapping or another of them ends, and where they lay before. Only while that
// leaves some out is every page looked at, and those of a large range, such as a runtime's own heap, last.
std::vector<AddressRange> MappedChunkFinder::find(MemoryView& memory, std::span<const MemoryArea> areas,
                                                  std::span<const AddressRange> heaps, Word bytes,
                                                  const IsOverdue& is_overdue) {
  std::vector<AddressRange> ranges =
      bytes > 0 ? anonymous_ranges_beside(areas, heaps) : std::vector<AddressRange>();
  std::ranges::sort(ranges, {}, [](AddressRange each) { return each.end - each.begin; });
  std::map<Word, Word> sizes;
  Word found = 0;
  const auto size_at = [&](Word at, Word end) {
    if (const auto known = sizes.find(at); known != sizes.end()) return known->second;
    const auto next = sizes.upper_bound(at);
    const Word size =
        size_of_chunks_mapping(memory, at, next != sizes.end() ? std::min(end, next->first) : end);
    if (size > 0) sizes[at] = size;
    found += size;
    return size;
  };
  for (const AddressRange range : ranges) {
    for (Word at = range.begin; at < range.end && !is_overdue();) {
      const Word size = size_at(at, range.end);
      const auto known = starts_.upper_bound(at);
      at = size > 0 ? at + size : known != starts_.end() ? *known : range.end;
    }
  }
  const Word enough = found >= bytes - bytes / 50 ? 0 : bytes;
  for (const AddressRange range : ranges) {
    for (Word at = range.begin; at < range.end && found < enough && !is_overdue();)
      at += std::max(size_at(at, range.end), MemoryView::page_size);
  }
  std::vector<AddressRange> chunks;
  starts_.clear();
  for (const auto& [start, size] : sizes) {
    chunks.push_back({start, start + size});
    starts_.insert(start);
  }
  return chunks;
}

}  // namespace heapsoak::glibc
