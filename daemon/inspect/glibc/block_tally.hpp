#pragma once

#include <map>

#include "inspect/glibc/heap_reader.hpp"

namespace heapsoak::glibc {

// The blocks in use, by what they are.
struct BlockTally {
  struct Count {
    double blocks = 0;
    double bytes = 0;
    Word smallest = UINT64_MAX;  // of their usable sizes
    Word largest = 0;
  };

  // Those whose first word points into a program or a library, as to a vtable, by that word.
  std::map<Word, Count> by_first_word;
  // All others. Small ones have a class for each size.
  std::map<Word, Count> by_size_class;
};

Word class_of_size(Word size);

// It reads at most about `most_bytes`. Of a larger heap that is an even sample, which is scaled up.
BlockTally tally_blocks(MemoryView& memory, const Heap& heap, std::span<const MemoryArea> areas,
                        Word most_bytes);

}  // namespace heapsoak::glibc
