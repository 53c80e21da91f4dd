#pragma once

#include "inspect/glibc/block_tally.hpp"

namespace heapsoak::jemalloc {

using Word = std::uintptr_t;

inline constexpr Word page = 4096;

// How the record of an extent begins.
struct Extent {
  Word bits, address, size_and_serial;

  Word start() const { return address / page * page; }
  Word size() const { return size_and_serial / page * page; }
  bool is_slab() const { return (bits >> 12 & 1) != 0; }
  bool is_active() const { return (bits >> 17 & 7) == 0; }
  Word size_class() const { return bits >> 20 & 0xff; }
  Word free_blocks() const { return bits >> 28 & 0x3ff; }
};

// It follows from how wide addresses were on the machine that built jemalloc.
struct TreeShape {
  int levels;
  int bits_of_level;
  Word words_of_leaf_entry;
};

// The tree that leads from each page to the record of its extent.
class PageTree {
 public:
  struct Contents {
    std::vector<std::pair<Word, Word>> records;  // the address of each, and a page that it is said to have
    std::vector<AddressRange> nodes;
  };

  static std::optional<PageTree> find(MemoryView& memory, std::span<const MemoryArea> areas);
  Contents read(MemoryView& memory, const glibc::IsOverdue& is_overdue) const;

 private:
  PageTree(TreeShape shape, Word root) : shape_(shape), root_(root) {}

  TreeShape shape_;
  Word root_;
};

}  // namespace heapsoak::jemalloc
