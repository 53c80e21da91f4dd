#pragma once

#include <set>

#include "inspect/glibc/free_lists.hpp"
#include "inspect/memory_map.hpp"

namespace heapsoak::glibc {

// Finds the chunks that have mappings of their own, of which glibc keeps only the sum.
class MappedChunkFinder {
 public:
  // Gives their mappings. `heaps` are those of the arenas, in order, and `bytes` is that sum.
  std::vector<AddressRange> find(MemoryView& memory, std::span<const MemoryArea> areas,
                                 std::span<const AddressRange> heaps, Word bytes,
                                 const IsOverdue& is_overdue);

 private:
  std::set<Word> starts_;  // as of the last search
};

}  // namespace heapsoak::glibc
