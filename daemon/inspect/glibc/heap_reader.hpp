#pragma once

#include <span>
#include <variant>
#include <vector>

#include "inspect/glibc/free_lists.hpp"
#include "inspect/glibc/mapped_chunks.hpp"
#include "inspect/memory_map.hpp"
#include "inspect/unread_cause.hpp"

namespace heapsoak::glibc {

// Chunks lie side by side from its start to its end.
struct Stretch {
  AddressRange range;
  bool is_of_main_arena = false;
};

struct Heap {
  Word bytes_in_use = 0;  // as mallinfo2's uordblks and hblkhd: with headers, and with the threads' caches
  Word free_bytes = 0;
  Word mapped_bytes = 0;  // of those in use, in chunks that have mappings of their own
  std::vector<Stretch> stretches;
  std::vector<AddressRange> mapped_chunks;
  std::vector<AddressRange> extent;  // all that it has from the kernel, in order
};

using Reading = std::variant<Heap, UnreadCause>;

// Reads the heap of a running process, with no symbols. It remembers where things lay the last time.
class HeapReader {
 public:
  Reading read(MemoryView& memory, std::span<const MemoryArea> areas, const IsOverdue& is_overdue);

 private:
  // Nothing once it has found the main arena and the totals.
  std::optional<UnreadCause> search_library(MemoryView& memory, std::span<const MemoryArea> areas);
  Reading read_arenas(MemoryView& memory, std::span<const MemoryArea> areas, const IsOverdue& is_overdue);

  ArenaPlace main_arena_;
  Word totals_ = 0;  // 0 until both are found
  MappedChunkFinder mapped_chunks_;
};

}  // namespace heapsoak::glibc
