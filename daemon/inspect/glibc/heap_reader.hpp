#pragma once

#include <set>
#include <span>
#include <vector>

#include "inspect/glibc/free_lists.hpp"
#include "inspect/memory_map.hpp"

namespace heapsoak::glibc {

// Chunks lie side by side from its start to its end.
struct Stretch {
  AddressRange range;
  bool is_of_main_arena = false;
};

struct Heap {
  Word bytes_in_use = 0;  // as mallinfo2's uordblks and hblkhd: with headers, and with the threads' caches
  Word free_bytes = 0;
  std::vector<Stretch> stretches;
  std::vector<AddressRange> mapped_chunks;
  std::vector<AddressRange> extent;  // all that it has from the kernel, in order
};

// Reads the heap of a running process, with no symbols. It remembers where things lay the last time.
class HeapReader {
 public:
  // Nothing if the layout is unknown, or it kept changing, or a part is swapped out.
  std::optional<Heap> read(MemoryView& memory, std::span<const MemoryArea> areas,
                           const IsOverdue& is_overdue);
  // False if the last reading found no heap in a layout that it knows.
  bool has_found_heap() const { return main_arena_ != 0 && totals_ != 0; }

 private:
  void search_library(MemoryView& memory, std::span<const MemoryArea> areas);
  std::vector<AddressRange> find_mapped_chunks(MemoryView& memory, std::span<const MemoryArea> areas,
                                               const Heap& heap, Word bytes, const IsOverdue& is_overdue);

  Word main_arena_ = 0;
  Word totals_ = 0;
  std::set<Word> mapped_starts_;
};

}  // namespace heapsoak::glibc
