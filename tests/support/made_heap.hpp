#pragma once

#include <cstring>

#include "inspect/glibc/block_tally.hpp"

namespace heapsoak::test {

// A small heap as glibc would lay it out: a main arena, a further one, and a chunk with a mapping of its own.
class MadeHeap : public MemoryView {
 public:
  using Word = glibc::Word;
  static constexpr Word area_size = 4 * page_size;
  static constexpr Word library = 0x7f0000100000;
  static constexpr Word main_arena = library + 0x400;
  static constexpr Word main_heap = 0x550000000000;
  static constexpr Word further_heap = 0x7e0000000000;
  static constexpr Word mapping = 0x7f0000000000;
  static constexpr Word chunk_size = 256;
  static constexpr Word chunks = 20;  // in each arena
  static constexpr Word free_chunks = 5;

  explicit MadeHeap(glibc::Layout layout = glibc::Layout::with_fast_bins) : layout_(layout) {
    put(library + 0x100, glibc::MappingTotals{area_size, area_size, main_heap, 64, 1032});
    put(mapping, glibc::Chunk{0, (layout == glibc::Layout::with_fast_bins ? area_size : area_size - 16) |
                                     glibc::Chunk::is_mapped});
    put(further_heap, glibc::HeapInfo{further_heap + 48, 0, area_size, area_size});
    add_arena(main_arena, further_heap + 48, main_heap);
    add_arena(further_heap + 48, main_arena, further_heap + header_of_further_heap());
  }

  std::size_t read_some(std::uintptr_t address, void* into, std::size_t bytes) override {
    ++reads;
    const MemoryArea* area = area_at(areas, address);
    stops_ += swapped.contains(address) ? 1 : 0;
    if (area == nullptr || swapped.contains(address)) return 0;
    bytes = std::min(bytes, area->range.end - address);
    std::memcpy(into, place_of(address), bytes);
    return bytes;
  }

  std::size_t reads_stopped_by_swap() const override { return stops_; }

  // With its arena.
  Word header_of_further_heap() const { return layout_ == glibc::Layout::with_fast_bins ? 2256 : 2160; }

  template <typename Plain>
  void put(Word address, const Plain& value) {
    std::memcpy(place_of(address), &value, sizeof value);
  }

  // Of each word of every area.
  Word address_of(std::size_t word) const {
    const std::size_t offset = word * sizeof(Word) % bytes_.size();
    return areas[offset / area_size].range.begin + offset % area_size;
  }

  glibc::Reading reading() {
    return glibc::HeapReader().read(*this, areas, [] { return false; });
  }

  std::optional<glibc::Heap> read_heap() {
    const glibc::Reading result = reading();
    const auto* heap = std::get_if<glibc::Heap>(&result);
    return heap != nullptr ? std::optional(*heap) : std::nullopt;
  }

  std::vector<MemoryArea> areas{
      {.range = {main_heap, main_heap + area_size}, .permissions = "rw-p", .name = "[heap]"},
      {.range = {further_heap, further_heap + area_size}, .permissions = "rw-p"},
      {.range = {mapping, mapping + area_size}, .permissions = "rw-p"},
      {.range = {library, library + area_size},
       .permissions = "rw-p",
       .name = "/lib/libc.so.6",
       .device = 1,
       .kind = AreaKind::file}};
  std::size_t reads = 0;
  AddressRange swapped;

 private:
  char* place_of(Word address) {
    const MemoryArea* area = area_at(areas, address);
    return &bytes_[(area - areas.data()) * area_size + address - area->range.begin];
  }

  // The second chunk is free, and every fourth after it.
  void add_arena(Word address, Word next, Word first_chunk) {
    constexpr std::size_t bin = chunk_size / glibc::alignment - 1;
    const auto chunk = [&](Word index) { return first_chunk + index * chunk_size; };
    const glibc::ArenaPlace place{address, layout_};
    const Word head = place.head_of_bin(bin);
    glibc::Arena arena{.top = chunk(chunks), .next = next, .bytes = area_size, .most_bytes = area_size};
    for (std::size_t each = 0; each < arena.bins.size(); ++each)
      arena.bins[each] = {place.head_of_bin(each), place.head_of_bin(each)};
    arena.bins[bin] = {chunk(1), chunk(chunks - 3)};
    put(place.body(), arena);
    for (Word index = 0; index <= chunks; ++index) {
      const bool follows_free = index % 4 == 2;
      glibc::Chunk made{follows_free ? chunk_size : 0,
                        chunk_size | (follows_free ? 0 : glibc::Chunk::follows_one_in_use)};
      if (index % 4 == 1) {
        made.next = index + 4 < chunks ? chunk(index + 4) : head;
        made.previous = index > 4 ? chunk(index - 4) : head;
      }
      put(chunk(index), made);
    }
  }

  glibc::Layout layout_;
  std::size_t stops_ = 0;
  std::vector<char> bytes_ = std::vector<char>(4 * area_size);
};

}  // namespace heapsoak::test
