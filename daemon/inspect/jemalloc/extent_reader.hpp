#pragma once

#include <variant>

#include "inspect/jemalloc/page_tree.hpp"

namespace heapsoak::jemalloc {

struct Heap {
  std::int64_t bytes_in_use = 0;  // as stats.allocated: with the threads' caches
  std::int64_t active_bytes = 0;
  std::vector<AddressRange> extent;  // its pages and their records, in order
  glibc::BlockTally tally;
};

// Reads the heap of jemalloc 5.3 in a running process, with no symbols.
class ExtentReader {
 public:
  std::variant<Heap, UnreadCause> read(MemoryView& memory, std::span<const MemoryArea> areas,
                                       const glibc::IsOverdue& is_overdue);

 private:
  std::optional<PageTree> tree_;
};

}  // namespace heapsoak::jemalloc
