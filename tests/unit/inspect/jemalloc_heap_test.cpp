// A machine has a jemalloc of only one shape, so these heaps are made up.
#include <gtest/gtest.h>

#include <cstring>
#include <map>

#include "base/units.hpp"
#include "inspect/jemalloc/extent_reader.hpp"

namespace heapsoak::jemalloc {
namespace {

struct SparseMemory : MemoryView {
  std::size_t read_some(std::uintptr_t address, void* into, std::size_t bytes) override {
    std::memset(into, 0, bytes);
    for (auto each = words.lower_bound(address); each != words.lower_bound(address + bytes); ++each)
      std::memcpy(static_cast<char*>(into) + (each->first - address), &each->second, sizeof(Word));
    return bytes;
  }

  std::map<Word, Word> words;
};

TEST(JemallocHeap, IsReadWhateverTheWidthOfAddresses) {
  constexpr Word zeroed = 0x7f00'0000'1000;
  constexpr Word root = zeroed + 0x148;
  constexpr Word nodes = 0x7e00'0000'0000;
  constexpr Word record = nodes + 8 * mib;
  constexpr Word slab = nodes + 200 * mib + 5 * page;
  constexpr Word class_of_64_bytes = 4;
  constexpr Word free_blocks = 10;
  const std::array areas{
      MemoryArea{.range = {nodes, nodes + 256 * mib}, .permissions = "rw-p"},
      MemoryArea{
          .range = {zeroed - page, zeroed}, .permissions = "rw-p", .name = "/libjemalloc.so", .inode = 1},
      MemoryArea{.range = {zeroed, zeroed + 3 * mib}, .permissions = "rw-p"}};
  const std::map<Word, Word> narrow{
      {root + (slab >> 30) * 8, nodes},
      {nodes + (slab >> 12 & 0x3ffff) * 8, class_of_64_bytes << 48 | record | 1}};
  const std::map<Word, Word> wide{{root + (slab >> 42) * 8, nodes},
                                  {nodes + (slab >> 27 & 0x7fff) * 8, nodes + mib},
                                  {nodes + mib + (slab >> 12 & 0x7fff) * 16, record},
                                  {nodes + mib + (slab >> 12 & 0x7fff) * 16 + 8, class_of_64_bytes << 5 | 1}};
  for (const std::map<Word, Word>& tree : {narrow, wide}) {
    SparseMemory memory;
    memory.words = tree;
    memory.words[record] = free_blocks << 28 | class_of_64_bytes << 20 | 1 << 12;
    memory.words[record + 8] = slab;
    memory.words[record + 16] = page;
    const std::variant<Heap, UnreadCause> heap = ExtentReader().read(memory, areas, [] { return false; });
    ASSERT_TRUE(std::holds_alternative<Heap>(heap)) << tree.size();
    EXPECT_EQ(std::get<Heap>(heap).bytes_in_use, page - free_blocks * 64);
  }
}

}  // namespace
}  // namespace heapsoak::jemalloc
