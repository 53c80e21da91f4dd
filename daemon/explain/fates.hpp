#pragma once

#include "explain/pointer_graph.hpp"

namespace heapsoak::explain {

// How one block is reached: from an anchor, or for a lost one from a lost block that nothing points to, or
// from a cycle.
struct Path {
  std::optional<Anchor> anchor;
  bool is_cycle = false;
  std::vector<Fingerprint>
      stacks;  // of the blocks on the way, the nearest to the anchor first; or of the cycle
};

// What has become of the live blocks of one stack.
struct Fate {
  std::int64_t live_bytes = 0;
  std::int64_t lost_bytes = 0;
  // Of those, the ones that were allocated in the later half of the process's life.
  std::int64_t lately_lost_bytes = 0;
  std::int64_t lately_lost_blocks = 0;
  // Each of one typical block.
  std::optional<Path> to_held;
  std::optional<Path> to_lost;
};

using Fates = std::map<Fingerprint, Fate>;

// Adds the blocks of one process that were allocated from `first_tick` on.
void add_fates(Fates& fates, const HeapSnapshot& snapshot, const PointerGraph& graph,
               std::uint32_t first_tick);

// "the global `sessions`, through blocks from add (map.c:12)". Empty if all are lost, and nothing points to
// them.
std::string what_holds(const Fate& fate, const SiteBook& book);

}  // namespace heapsoak::explain
