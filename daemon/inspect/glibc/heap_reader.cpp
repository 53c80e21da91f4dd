#include "inspect/glibc/heap_reader.hpp"

#include <algorithm>
#include <set>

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

std::optional<Arena> sound_arena_at(MemoryView& memory, ArenaPlace place) {
  const std::optional<ArenaHeader> header = memory.read<ArenaHeader>(place.address);
  const std::optional<Arena> arena = memory.read<Arena>(place.body());
  if (!header || !arena) return std::nullopt;
  const Word last_head = place.head_of_bin(Arena::bin_count - 1);
  const auto is_link = [&](Word link) { return link != 0 && link % sizeof(Word) == 0; };
  const bool is_sound = header->lock <= 2 && header->flags <= 3 && arena->bins.back().first == last_head &&
                        arena->bins.back().last == last_head && is_link(arena->top) && is_link(arena->next) &&
                        arena->most_bytes < Word{1} << 47 && arena->bytes < Word{1} << 47 &&
                        std::ranges::all_of(arena->bins, [&](const Arena::Bin& bin) {
                          return is_link(bin.first) && is_link(bin.last);
                        });
  return is_sound ? arena : std::nullopt;
}

// Each arena points to the start of the next, so their ring closes only in the right layout.
bool starts_ring(MemoryView& memory, ArenaPlace first) {
  std::set<Word> seen;
  for (ArenaPlace at = first; seen.size() < most_arenas && seen.insert(at.address).second;) {
    const std::optional<Arena> arena = sound_arena_at(memory, at);
    if (!arena) return false;
    if (arena->next == first.address) return true;
    at.address = arena->next;
  }
  return false;
}

// The main arena has one heap, unless the kernel has refused to extend it.
bool is_in_parts(MemoryView& memory, ArenaPlace main_arena) {
  return (memory.read<ArenaHeader>(main_arena.address).value_or(ArenaHeader{}).flags &
          ArenaHeader::is_in_parts) != 0;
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

void add_heaps(ArenaPlace place, const Arena& arena, std::span<const AddressRange> heaps, bool is_main,
               Heap& heap) {
  for (const AddressRange& each : heaps) {
    // The oldest has the arena just after its header, whose size differs between versions.
    const Word first_chunk = is_main                  ? each.begin
                             : &each == &heaps.back() ? place.end()
                                                      : each.begin + place.address % heap_size;
    heap.stretches.push_back(
        {{aligned_up(first_chunk), &each == &heaps.front() ? arena.top : each.end}, is_main});
    heap.extent.push_back({each.begin, is_main ? each.end : each.begin + heap_size});
  }
}

// Gives the next arena.
std::optional<Word> add_arena(MemoryView& memory, ArenaPlace place, std::optional<Word> start_of_main_heap,
                              const IsOverdue& is_overdue, Heap& heap) {
  for (int attempt = 0; attempt < most_attempts && !is_overdue(); ++attempt) {
    const std::optional<Arena> before = sound_arena_at(memory, place);
    const std::optional<Word> in_bins =
        before ? bytes_in_bins(memory, place, before->bytes, is_overdue) : std::nullopt;
    const std::optional<Arena> arena = in_bins ? sound_arena_at(memory, place) : std::nullopt;
    if (!arena) continue;
    const std::vector<AddressRange> heaps =
        start_of_main_heap
            ? std::vector{AddressRange{*start_of_main_heap, *start_of_main_heap + arena->bytes}}
            : heaps_of(memory, place.address, *arena);
    if (heaps.empty() || !heaps.front().contains(arena->top)) continue;
    // The top chunk is the rest of the newest heap. Its own header would be out of date by the time it was
    // read.
    const Word free_bytes = *in_bins + heaps.front().end - arena->top;
    if (free_bytes > arena->bytes) continue;
    add_heaps(place, *arena, heaps, start_of_main_heap.has_value(), heap);
    heap.free_bytes += free_bytes;
    heap.bytes_in_use += arena->bytes - free_bytes;
    return arena->next;
  }
  return std::nullopt;
}

}  // namespace

// An empty bin points to itself, and the last one always is.
std::optional<UnreadCause> HeapReader::search_library(MemoryView& memory, std::span<const MemoryArea> areas) {
  totals_ = 0;
  const auto data = std::ranges::find_if(areas, is_data_of_libc);
  if (data == areas.end() || data->range.end - data->range.begin > most_library_data)
    return UnreadCause::unknown_layout;
  std::vector<Word> words((data->range.end - data->range.begin) / sizeof(Word));
  for (Word offset = 0; offset < words.size() * sizeof(Word); offset += page)
    memory.read_some(data->range.begin + offset, &words[offset / sizeof(Word)],
                     std::min(page, words.size() * sizeof(Word) - offset));
  std::vector<ArenaPlace> arenas;
  std::vector<Word> totals;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const Word address = data->range.begin + index * sizeof(Word);
    for (const Layout layout : layouts) {
      const ArenaPlace place{words[index] - ArenaPlace{0, layout}.head_of_bin(Arena::bin_count - 1), layout};
      if (words[index] == address - offsetof(Chunk, next) && starts_ring(memory, place))
        arenas.push_back(place);
    }
    const MemoryArea* target = area_at(areas, words[index]);
    const Word start = address - offsetof(MappingTotals, start_of_main_heap);
    if (target != nullptr && target->name == "[heap]" && sound_totals_at(memory, areas, start))
      totals.push_back(start);
  }
  if (arenas.size() == 1 && is_in_parts(memory, arenas.front())) return UnreadCause::in_parts;
  if (std::ranges::count(areas, "[heap]", &MemoryArea::name) == 0) return UnreadCause::no_heap;
  if (arenas.size() != 1 || totals.size() != 1) return UnreadCause::unknown_layout;
  main_arena_ = arenas.front();
  totals_ = totals.front();
  return std::nullopt;
}

Reading HeapReader::read_arenas(MemoryView& memory, std::span<const MemoryArea> areas,
                                const IsOverdue& is_overdue) {
  if (totals_ == 0 || !sound_totals_at(memory, areas, totals_) || is_in_parts(memory, main_arena_)) {
    if (const std::optional<UnreadCause> cause = search_library(memory, areas)) return *cause;
  }
  const std::optional<MappingTotals> totals = sound_totals_at(memory, areas, totals_);
  if (!totals) return UnreadCause::inconsistent;
  Heap heap{.bytes_in_use = totals->bytes, .mapped_bytes = totals->bytes};
  std::optional<Word> next = add_arena(memory, main_arena_, totals->start_of_main_heap, is_overdue, heap);
  for (std::set<Word> seen; next && next != main_arena_.address;)
    next = seen.size() < most_arenas && seen.insert(*next).second
               ? add_arena(memory, {*next, main_arena_.layout}, std::nullopt, is_overdue, heap)
               : std::nullopt;
  return next ? Reading(std::move(heap)) : UnreadCause::inconsistent;
}

Reading HeapReader::read(MemoryView& memory, std::span<const MemoryArea> areas, const IsOverdue& is_overdue) {
  const std::size_t stops_before = memory.reads_stopped_by_swap();
  Reading reading = read_arenas(memory, areas, is_overdue);
  if (const UnreadCause* cause = std::get_if<UnreadCause>(&reading)) {
    if (*cause == UnreadCause::inconsistent && is_overdue()) return UnreadCause::out_of_time;
    const bool may_be_for_swap = *cause == UnreadCause::inconsistent || *cause == UnreadCause::unknown_layout;
    return may_be_for_swap && memory.reads_stopped_by_swap() > stops_before ? UnreadCause::swapped_out
                                                                            : *cause;
  }
  Heap& heap = std::get<Heap>(reading);
  std::ranges::sort(heap.extent, {}, &AddressRange::begin);
  heap.mapped_chunks = mapped_chunks_.find(memory, areas, heap.extent, heap.mapped_bytes, is_overdue);
  heap.extent.insert(heap.extent.end(), heap.mapped_chunks.begin(), heap.mapped_chunks.end());
  std::ranges::sort(heap.extent, {}, &AddressRange::begin);
  if (is_overdue()) return UnreadCause::out_of_time;
  return reading;
}

}  // namespace heapsoak::glibc
