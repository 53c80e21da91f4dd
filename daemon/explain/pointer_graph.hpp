#pragma once

#include "explain/site_book.hpp"
#include "inspect/frozen_process.hpp"

namespace heapsoak::explain {

// Somewhere outside the heap that points to a block. Where several do, the earlier kind is named.
struct Anchor {
  enum class Kind { global, thread, mapping };

  Kind kind = Kind::mapping;
  CodeAddress variable;  // of a global
  std::string thread;
};

// Which block may point to which. Any aligned word that could be an address inside a block is taken for one.
struct PointerGraph {
  struct Entry {
    std::uint32_t block = 0;
    Anchor anchor;
  };

  // A block is a place among the snapshot's.
  std::span<const std::uint32_t> targets_of(std::uint32_t block) const {
    return std::span(targets).subspan(first_target[block], first_target[block + 1] - first_target[block]);
  }

  std::vector<Entry>
      entries;  // one for each block that is pointed to from outside, in the order of their kinds
  std::vector<std::size_t> first_target;
  std::vector<std::uint32_t> targets;
};

// The snapshot must be mapped out, and its process frozen.
PointerGraph scan_for_pointers(HeapSnapshot& snapshot, const SiteBook::LoadedFiles& files,
                               const std::vector<FrozenThread>& threads);

}  // namespace heapsoak::explain
