#include "inspect/glibc/heap_reader.hpp"

#include <algorithm>

namespace heapsoak::glibc {
namespace {

constexpr Word page = MemoryView::page_size;
constexpr int most_attempts = 8;
constexpr std::size_t most_arenas = 1 << 14;
constexpr Word most_library_data = 1 << 20;

bool is_data_of_libc(const MemoryArea& area) {
  const std::string_view name = area.name.substr(area.name.rfind('/') + 1);
  return area.permissions.starts_with("rw") && (name.starts_with("libc.so.6") || name.starts_with("libc-2."));
}

std::optional<Arena> sound_arena_at(MemoryView& memory, Word address) {
  const std::optional<Arena> arena = memory.read<Arena>(address);
  if (!arena) return std::nullopt;
  const Word last_head = Arena::head_of_bin(address, Arena::bin_count - 1);
  const auto is_link = [&](Word link) { return link != 0 && link % sizeof(Word) == 0; };
  const bool is_sound =
      arena->lock <= 2 && arena->flags <= 3 && arena->has_fast_chunks <= 1 &&
      arena->bins.back().first == last_head && arena->bins.back().last == last_head && is_link(arena->top) &&
      is_link(arena->next) && arena->most_bytes < Word{1} << 47 && arena->bytes < Word{1} << 47 &&
      std::ranges::all_of(arena->bins,
                          [&](const Arena::Bin& bin) { return is_link(bin.first) && is_link(bin.last); });
  return is_sound ? arena : std::nullopt;
}

std::optional<MappingTotals> sound_totals_at(MemoryView& memory, std::span<const MemoryArea> areas,
                                             Word address) {
  const std::optional<MappingTotals> totals = memory.read<MappingTotals>(address);
  const MemoryArea* heap = totals ? area_at(areas, totals->start_of_main_heap) : nullptr;
  const bool is_sound = heap != nullptr && heap->name == "[heap]" && totals->bytes % page == 0 &&
                        totals->most_bytes % page == 0 && totals->bytes < Word{1} << 47 &&
                        totals->cache_bins >= 1 && totals->cache_bins <= 128 &&
                        totals->largest_cached <= heap_size;
  return is_sound ? totals : std::nullopt;
}

Word aligned_up(Word address) { return (address + alignment - 1) / alignment * alignment; }

// The heaps of a further arena, newest first. They add up to its size, except while it changes that.
std::vector<AddressRange> heaps_of(MemoryView& memory, Word address, const Arena& arena) {
  constexpr std::size_t most_heaps = 1 << 16;
  std::vector<AddressRange> heaps;
  Word bytes = 0;
  for (Word start = arena.top / heap_size * heap_size; start != 0;) {
    const std::optional<HeapInfo> info = memory.read<HeapInfo>(start);
    if (!info) memory.look_again(start);
    if (!info || info->arena != address || info->bytes > heap_size || info->bytes < page ||
        info->previous % heap_size != 0 || bytes > arena.bytes || heaps.size() == most_heaps)
      return {};
    heaps.push_back({start, start + info->bytes});
    bytes += info->bytes;
    start = info->previous;
  }
  return bytes == arena.bytes ? heaps : std::vector<AddressRange>();
}

// The main arena has one heap, unless the kernel has refused to extend it. Its parts then cannot be found.
std::vector<AddressRange> main_heap_of(const Arena& arena, Word start) {
  constexpr std::uint32_t is_in_parts = 2;
  return (arena.flags & is_in_parts) == 0 ? std::vector<AddressRange>{{start, start + arena.bytes}}
                                          : std::vector<AddressRange>();
}

void add_heaps(Word address, const Arena& arena, std::span<const AddressRange> heaps, bool is_main,
               Heap& heap) {
  for (const AddressRange& each : heaps) {
    // The oldest has the arena just after its header, whose size differs between versions.
    const Word first_chunk = is_main                  ? each.begin
                             : &each == &heaps.back() ? address + sizeof(Arena)
                                                      : each.begin + address % heap_size;
    heap.stretches.push_back(
        {{aligned_up(first_chunk), &each == &heaps.front() ? arena.top : each.end}, is_main});
    heap.extent.push_back({each.begin, is_main ? each.end : each.begin + heap_size});
  }
}

// Gives the next arena.
std::optional<Word> add_arena(MemoryView& memory, Word address, std::optional<Word> start_of_main_heap,
                              const IsOverdue& is_overdue, Heap& heap) {
  for (int attempt = 0; attempt < most_attempts && !is_overdue(); ++attempt) {
    const std::optional<Arena> before = sound_arena_at(memory, address);
    const std::optional<Word> in_bins =
        before ? bytes_in_bins(memory, address, before->bytes, is_overdue) : std::nullopt;
    const std::optional<Arena> arena = in_bins ? sound_arena_at(memory, address) : std::nullopt;
    if (!arena) continue;
    const std::vector<AddressRange> heaps =
        start_of_main_heap ? main_heap_of(*arena, *start_of_main_heap) : heaps_of(memory, address, *arena);
    if (heaps.empty() || !heaps.front().contains(arena->top)) continue;
    // The top chunk is the rest of the newest heap. Its own header would be out of date by the time it was
    // read.
    const Word free_bytes = *in_bins + heaps.front().end - arena->top;
    if (free_bytes > arena->bytes) continue;
    add_heaps(address, *arena, heaps, start_of_main_heap.has_value(), heap);
    heap.free_bytes += free_bytes;
    heap.bytes_in_use += arena->bytes - free_bytes;
    return arena->next;
  }
  return std::nullopt;
}

// The kernel joins and splits mappings as it likes.
std::vector<AddressRange> anonymous_ranges_beside(std::span<const MemoryArea> areas, const Heap& heap) {
  std::vector<AddressRange> ranges;
  for (const MemoryArea& area : areas) {
    if (area.device != 0 || !area.permissions.starts_with("rw") || area.name.starts_with('[')) continue;
    AddressRange range = area.range;
    auto own = std::ranges::upper_bound(heap.extent, range.begin, {}, &AddressRange::end);
    for (; own != heap.extent.end() && own->begin < range.end; ++own) {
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

// 0 unless a chunk that has a mapping of its own starts there.
Word size_of_mapped_chunk(MemoryView& memory, Word address, Word end) {
  const auto [size_before, head] = memory.read<std::array<Word, 2>>(address).value_or(std::array<Word, 2>{});
  const Word size = head - Chunk::is_mapped;
  return size_before == 0 && size % page == 0 && size <= end - address ? size : 0;
}

}  // namespace

// An empty bin points to itself, and the last one always is.
void HeapReader::search_library(MemoryView& memory, std::span<const MemoryArea> areas) {
  main_arena_ = totals_ = 0;
  const auto data = std::ranges::find_if(areas, is_data_of_libc);
  if (data == areas.end() || data->range.end - data->range.begin > most_library_data) return;
  std::vector<Word> words((data->range.end - data->range.begin) / sizeof(Word));
  for (Word offset = 0; offset < words.size() * sizeof(Word); offset += page)
    memory.read_some(data->range.begin + offset, &words[offset / sizeof(Word)],
                     std::min(page, words.size() * sizeof(Word) - offset));
  std::vector<Word> arenas;
  std::vector<Word> totals;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const Word address = data->range.begin + index * sizeof(Word);
    const Word arena = words[index] - Arena::head_of_bin(0, Arena::bin_count - 1);
    if (words[index] == address - offsetof(Chunk, next) && sound_arena_at(memory, arena))
      arenas.push_back(arena);
    const MemoryArea* target = area_at(areas, words[index]);
    const Word start = address - offsetof(MappingTotals, start_of_main_heap);
    if (target != nullptr && target->name == "[heap]" && sound_totals_at(memory, areas, start))
      totals.push_back(start);
  }
  if (arenas.size() != 1 || totals.size() != 1) return;
  main_arena_ = arenas.front();
  totals_ = totals.front();
}

// glibc keeps only their sum. They are looked for where a mapping or another of them ends, and where they lay
// before. Only if that leaves some out is every page looked at.
std::vector<AddressRange> HeapReader::find_mapped_chunks(MemoryView& memory,
                                                         std::span<const MemoryArea> areas, const Heap& heap,
                                                         Word bytes, const IsOverdue& is_overdue) {
  std::vector<AddressRange> chunks;
  for (const bool looks_everywhere : {false, true}) {
    chunks.clear();
    Word found = 0;
    for (const AddressRange range :
         bytes > 0 ? anonymous_ranges_beside(areas, heap) : std::vector<AddressRange>()) {
      for (Word at = range.begin; at < range.end && !is_overdue();) {
        const Word size = size_of_mapped_chunk(memory, at, range.end);
        const auto known = mapped_starts_.upper_bound(at);
        if (size > 0) chunks.push_back({at, at + size});
        found += size;
        at = size > 0                        ? at + size
             : looks_everywhere              ? at + page
             : known != mapped_starts_.end() ? *known
                                             : range.end;
      }
    }
    if (found >= bytes - bytes / 50) break;
  }
  mapped_starts_.clear();
  for (const AddressRange chunk : chunks) mapped_starts_.insert(chunk.begin);
  return chunks;
}

std::optional<Heap> HeapReader::read(MemoryView& memory, std::span<const MemoryArea> areas,
                                     const IsOverdue& is_overdue) {
  if (!has_found_heap() || !sound_totals_at(memory, areas, totals_)) search_library(memory, areas);
  const std::optional<MappingTotals> totals =
      has_found_heap() ? sound_totals_at(memory, areas, totals_) : std::nullopt;
  if (!totals) return std::nullopt;
  Heap heap{.bytes_in_use = totals->bytes};
  std::optional<Word> next = add_arena(memory, main_arena_, totals->start_of_main_heap, is_overdue, heap);
  for (std::set<Word> seen; next && next != main_arena_;)
    next = seen.size() < most_arenas && seen.insert(*next).second
               ? add_arena(memory, *next, std::nullopt, is_overdue, heap)
               : std::nullopt;
  if (!next) return std::nullopt;
  std::ranges::sort(heap.extent, {}, &AddressRange::begin);
  heap.mapped_chunks = find_mapped_chunks(memory, areas, heap, totals->bytes, is_overdue);
  heap.extent.insert(heap.extent.end(), heap.mapped_chunks.begin(), heap.mapped_chunks.end());
  std::ranges::sort(heap.extent, {}, &AddressRange::begin);
  return is_overdue() ? std::nullopt : std::optional(heap);
}

}  // namespace heapsoak::glibc
