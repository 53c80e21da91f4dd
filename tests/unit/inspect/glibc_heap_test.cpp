#include <gmock/gmock.h>

#include <random>

#include "support/made_heap.hpp"

namespace heapsoak::test {
namespace {

using glibc::Word;

constexpr Word chunks_in_use = MadeHeap::chunks - MadeHeap::free_chunks;

UnreadCause cause_in(MadeHeap& made) { return std::get<UnreadCause>(made.reading()); }

TEST(GlibcHeap, AddsUpBothArenasAndTheMappedChunkInEachLayout) {
  for (const glibc::Layout layout : glibc::layouts) {
    MadeHeap made(layout);
    const glibc::Heap heap = made.read_heap().value();
    // A further arena counts its own header as in use, as mallinfo2 does.
    EXPECT_EQ(heap.bytes_in_use,
              2 * chunks_in_use * MadeHeap::chunk_size + made.header_of_further_heap() + MadeHeap::area_size);
    EXPECT_EQ(heap.bytes_in_use + heap.free_bytes, 3 * MadeHeap::area_size);
    EXPECT_THAT(heap.mapped_chunks, testing::ElementsAre(AddressRange{
                                        MadeHeap::mapping, MadeHeap::mapping + MadeHeap::area_size}));
    const glibc::BlockTally tally = glibc::tally_blocks(made, heap, made.areas, 1 << 20);
    ASSERT_EQ(tally.by_size_class.size(), 2);
    EXPECT_EQ(tally.by_size_class.at(MadeHeap::chunk_size).blocks, 2 * chunks_in_use);
  }
}

TEST(GlibcHeap, ASearchForAMappedChunkLeavesARuntimesLargeHeapAlone) {
  MadeHeap made;
  constexpr Word page = MadeHeap::page_size;
  made.put(MadeHeap::mapping, glibc::Chunk{});
  made.put(MadeHeap::mapping + page, glibc::Chunk{0, 3 * page | glibc::Chunk::is_mapped});
  std::vector<MemoryArea> areas{{.range = {Word{1} << 32, Word{2} << 32}, .permissions = "rw-p"},
                                made.areas[2]};
  EXPECT_THAT(glibc::MappedChunkFinder().find(made, areas, {}, 3 * page, [] { return false; }),
              testing::ElementsAre(AddressRange{MadeHeap::mapping + page, MadeHeap::mapping + 4 * page}));
  EXPECT_LT(made.reads, 10);
}

TEST(GlibcHeap, ATallyFindsItsWayPastABrokenHeader) {
  MadeHeap made;
  const glibc::Heap heap = made.read_heap().value();
  made.put(MadeHeap::main_heap + 4 * MadeHeap::chunk_size + 8, Word{3});
  EXPECT_EQ(
      glibc::tally_blocks(made, heap, made.areas, 1 << 20).by_size_class.at(MadeHeap::chunk_size).blocks,
      2 * chunks_in_use - 1);
}

TEST(GlibcHeap, AListThatLoopsIsInconsistent) {
  MadeHeap made;
  const Word free_chunk = MadeHeap::main_heap + 5 * MadeHeap::chunk_size;
  made.put(free_chunk + offsetof(glibc::Chunk, next), free_chunk);
  EXPECT_EQ(cause_in(made), UnreadCause::inconsistent);
}

TEST(GlibcHeap, AnArenaWithAFurtherWordIsAnUnknownLayout) {
  for (const glibc::Layout layout : glibc::layouts) {
    MadeHeap made(layout);
    const glibc::ArenaPlace longer{MadeHeap::main_arena + sizeof(Word), layout};
    glibc::Arena arena = made.read<glibc::Arena>(longer.body() - sizeof(Word)).value();
    for (std::size_t bin = 0; bin < arena.bins.size(); ++bin)
      arena.bins[bin] = {longer.head_of_bin(bin), longer.head_of_bin(bin)};
    made.put(longer.body() - sizeof(Word), Word{0});
    made.put(longer.body(), arena);
    EXPECT_EQ(cause_in(made), UnreadCause::unknown_layout);
  }
}

TEST(GlibcHeap, EachOtherObstacleHasItsOwnCause) {
  for (const Word start : {MadeHeap::main_heap, MadeHeap::further_heap, MadeHeap::library}) {
    MadeHeap swapped;
    swapped.swapped = {start, start + MadeHeap::area_size};
    EXPECT_EQ(cause_in(swapped), UnreadCause::swapped_out);
  }
  MadeHeap parted;
  parted.put(MadeHeap::main_arena, glibc::ArenaHeader{.flags = glibc::ArenaHeader::is_in_parts});
  EXPECT_EQ(cause_in(parted), UnreadCause::in_parts);
  MadeHeap unused;
  unused.areas.front().name = "";
  EXPECT_EQ(cause_in(unused), UnreadCause::no_heap);
  MadeHeap sound;
  EXPECT_EQ(std::get<UnreadCause>(glibc::HeapReader().read(sound, sound.areas, [] { return true; })),
            UnreadCause::out_of_time);
}

TEST(GlibcHeap, DamageNeverMakesItWander) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    MadeHeap made(glibc::layouts[trial % glibc::layouts.size()]);
    for (int count = 0; count < 40; ++count)
      made.put(made.address_of(random()),
               random() % 2 == 0 ? made.address_of(random()) : random() >> random() % 64);
    if (const std::optional<glibc::Heap> heap = made.read_heap())
      glibc::tally_blocks(made, *heap, made.areas, 1 << 20);
    EXPECT_LT(made.reads, 200'000);
  }
}

}  // namespace
}  // namespace heapsoak::test
