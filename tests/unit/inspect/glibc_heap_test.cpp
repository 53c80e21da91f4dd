#include <gmock/gmock.h>

#include <random>

#include "support/made_heap.hpp"

namespace heapsoak::test {
namespace {

using glibc::Word;

constexpr Word chunks_in_use = MadeHeap::chunks - MadeHeap::free_chunks;

TEST(GlibcHeap, AddsUpBothArenasAndTheMappedChunk) {
  MadeHeap made;
  const glibc::Heap heap = made.read_heap().value();
  // A further arena counts its own header as in use, as mallinfo2 does.
  EXPECT_EQ(heap.bytes_in_use, 2 * chunks_in_use * MadeHeap::chunk_size + 2256 + MadeHeap::area_size);
  EXPECT_EQ(heap.bytes_in_use + heap.free_bytes, 3 * MadeHeap::area_size);
  const glibc::BlockTally tally = glibc::tally_blocks(made, heap, made.areas, 1 << 20);
  ASSERT_EQ(tally.by_size_class.size(), 2);
  EXPECT_EQ(tally.by_size_class.at(MadeHeap::chunk_size).blocks, 2 * chunks_in_use);
}

TEST(GlibcHeap, ATallyFindsItsWayPastABrokenHeader) {
  MadeHeap made;
  const glibc::Heap heap = made.read_heap().value();
  made.put(MadeHeap::main_heap + 4 * MadeHeap::chunk_size + 8, Word{3});
  EXPECT_EQ(
      glibc::tally_blocks(made, heap, made.areas, 1 << 20).by_size_class.at(MadeHeap::chunk_size).blocks,
      2 * chunks_in_use - 1);
}

TEST(GlibcHeap, AListThatLoopsOrAnotherLayoutGivesNothing) {
  MadeHeap looping;
  const Word free_chunk = MadeHeap::main_heap + 5 * MadeHeap::chunk_size;
  looping.put(free_chunk + offsetof(glibc::Chunk, next), free_chunk);
  EXPECT_FALSE(looping.read_heap());
  MadeHeap shifted;
  shifted.put(MadeHeap::main_arena + 8, shifted.read<glibc::Arena>(MadeHeap::main_arena).value());
  EXPECT_FALSE(shifted.read_heap());
}

TEST(GlibcHeap, DamageNeverMakesItWander) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    MadeHeap made;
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
