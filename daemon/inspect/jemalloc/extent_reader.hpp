#pragma once

#include <variant>

#include "inspect/glibc/block_tally.hpp"

namespace heapsoak::jemalloc {

struct Heap {
  std::int64_t bytes_in_use = 0;  // as stats.allocated: with the threads' caches
  std::int64_t active_bytes = 0;
  std::vector<AddressRange> extent;  // its pages and their records, in order
  glibc::BlockTally tally;
};

// Reads the heap of jemalloc 5.3 in a running process, with no symbols, through the tree that leads from each
// page to the record of its extent.
class ExtentReader {
 public:
  std::variant<Heap, UnreadCause> read(MemoryView& memory, std::span<const MemoryArea> areas,
                                       const glibc::IsOverdue& is_overdue);

 private:
  std::uintptr_t root_ = 0;
};

}  // namespace heapsoak::jemalloc
