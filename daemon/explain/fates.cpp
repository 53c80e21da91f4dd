#include "explain/fates.hpp"

#include <fmt/format.h>
#include <deque>

#include "base/text.hpp"

namespace heapsoak::explain {
namespace {

constexpr std::uint32_t no_block = UINT32_MAX;
constexpr std::size_t most_stacks_on_path = 4;
// A block from this far into a life is part of a growth, and no longer in use by a request.
constexpr double typical_birth = 0.7;

class Reach {
 public:
  Reach(const HeapSnapshot& snapshot, const PointerGraph& graph)
      : snapshot_(snapshot),
        graph_(graph),
        states_(snapshot.blocks.size(), State::unseen),
        parents_(snapshot.blocks.size(), no_block) {
    // A thread's stack points to whatever it has lately used, so it is the owner only of what nothing else
    // holds.
    std::vector<bool> is_pointed_to(snapshot.blocks.size());
    for (const std::uint32_t target : graph.targets) is_pointed_to[target] = true;
    const auto rank_of = [&](const PointerGraph::Entry& entry) {
      const Anchor::Kind kind = entry.anchor.kind;
      return kind == Anchor::Kind::global
                 ? 0
                 : (is_pointed_to[entry.block] ? 3 : 1) + (kind == Anchor::Kind::thread ? 1 : 0);
    };
    for (int rank = 0; rank <= 4; ++rank) {
      for (const PointerGraph::Entry& entry : graph.entries) {
        if (rank_of(entry) != rank || states_[entry.block] != State::unseen) continue;
        reach(entry.block, no_block, State::held);
        anchors_.emplace_back(entry.block, &entry.anchor);
      }
      spread(State::held);
    }
    find_lost();

    std::ranges::sort(anchors_);
  }

  bool is_lost(std::uint32_t block) const { return states_[block] != State::held; }

  Path path_to(std::uint32_t block) const {
    Path path{.is_cycle = states_[block] == State::unseen};
    const auto add = [&](std::uint32_t on_way) {
      const Fingerprint stack = snapshot_.stacks[snapshot_.blocks[on_way].stack].fingerprint;
      if (path.stacks.size() < most_stacks_on_path &&
          std::ranges::find(path.stacks, stack) == path.stacks.end())
        path.stacks.push_back(stack);
    };
    if (path.is_cycle) {
      // Going back at two speeds, they meet within the cycle.
      std::uint32_t start = parents_[block];
      for (std::uint32_t fast = parents_[start]; start != fast; fast = parents_[parents_[fast]])
        start = parents_[start];
      add(start);
      for (std::uint32_t next = parents_[start]; next != start; next = parents_[next]) add(next);
      return path;
    }
    const std::uint32_t own_stack = snapshot_.blocks[block].stack;
    for (; parents_[block] != no_block; block = parents_[block]) {
      if (snapshot_.blocks[parents_[block]].stack != own_stack) add(parents_[block]);
    }
    std::ranges::reverse(path.stacks);
    if (!is_lost(block))
      path.anchor =
          *std::ranges::lower_bound(anchors_, block, {}, [](const auto& each) { return each.first; })->second;
    return path;
  }

 private:
  // What stays unseen is in a cycle, or hangs from one.
  enum class State : std::uint8_t { unseen, held, lost };

  void reach(std::uint32_t block, std::uint32_t parent, State state) {
    if (states_[block] != State::unseen) return;
    states_[block] = state;
    parents_[block] = parent;
    waiting_.push_back(block);
  }

  void spread(State state) {
    for (; !waiting_.empty(); waiting_.pop_front()) {
      for (const std::uint32_t target : graph_.targets_of(waiting_.front()))
        reach(target, waiting_.front(), state);
    }
  }

  void find_lost() {
    for (std::uint32_t block = 0; block < states_.size(); ++block) {
      if (states_[block] != State::unseen) continue;
      for (const std::uint32_t target : graph_.targets_of(block)) {
        if (states_[target] == State::unseen) parents_[target] = block;
      }
    }
    for (std::uint32_t block = 0; block < states_.size(); ++block) {
      if (parents_[block] == no_block) reach(block, no_block, State::lost);
    }
    spread(State::lost);
  }

  const HeapSnapshot& snapshot_;
  const PointerGraph& graph_;
  std::vector<State> states_;
  std::vector<std::uint32_t> parents_;
  std::deque<std::uint32_t> waiting_;
  std::vector<std::pair<std::uint32_t, const Anchor*>> anchors_;  // by block
};

std::string blocks_from(const Path& path, const SiteBook& book, std::string_view separator) {
  std::vector<std::string> places;
  for (const Fingerprint stack : path.stacks) {
    const std::string place = book.frames_of(stack).front();
    if (std::ranges::find(places, place) == places.end()) places.push_back(place);
  }
  return "blocks from " + join(places, separator);
}

std::string name_of(const Anchor& anchor) {
  if (anchor.kind == Anchor::Kind::thread) return "the stack of " + anchor.thread;
  if (anchor.kind == Anchor::Kind::mapping)
    return "memory that the program has mapped, or a thread-local variable";
  return fmt::format("the global `{}`", anchor.variable.file->variable_at(anchor.variable.in_file));
}

}  // namespace

void add_fates(Fates& fates, const HeapSnapshot& snapshot, const PointerGraph& graph,
               std::uint32_t first_tick) {
  // A path can be as long as the heap, so only the sites that matter get one.
  constexpr std::size_t most_paths = 200;
  const Reach reach(snapshot, graph);
  const std::uint32_t start = std::min(snapshot.root->forked_at, snapshot.now);
  const double life = snapshot.now - start;
  const auto distance = [&](std::uint32_t block) {
    return std::abs(static_cast<double>(snapshot.blocks[block].birth) - start - typical_birth * life);
  };
  struct Share {
    Fate* fate = nullptr;
    std::int64_t late_bytes = 0;
    std::array<std::uint32_t, 2> typical{no_block, no_block};  // held, and lost
  };
  std::vector<Share> shares(snapshot.stacks.size());
  for (std::uint32_t place = 0; place < snapshot.blocks.size(); ++place) {
    const census::Block& block = snapshot.blocks[place];
    if (block.birth < first_tick) continue;
    Share& share = shares[block.stack];
    if (share.fate == nullptr) share.fate = &fates[snapshot.stacks[block.stack].fingerprint];
    const auto size = static_cast<std::int64_t>(block.size);
    const bool is_late = static_cast<double>(block.birth) >= start + life / 2;
    const bool is_lost = reach.is_lost(place);
    share.late_bytes += is_late || is_lost ? size : 0;
    share.fate->live_bytes += size;
    share.fate->lost_bytes += is_lost ? size : 0;
    share.fate->lately_lost_bytes += is_lost && is_late ? size : 0;
    share.fate->lately_lost_blocks += is_lost && is_late ? 1 : 0;
    std::uint32_t& typical = share.typical[is_lost ? 1 : 0];
    if (typical == no_block || distance(place) < distance(typical)) typical = place;
  }
  std::ranges::sort(shares, std::greater(), &Share::late_bytes);
  for (const Share& share : std::span(shares).first(std::min(most_paths, shares.size()))) {
    if (share.typical[0] != no_block) share.fate->to_held = reach.path_to(share.typical[0]);
    if (share.typical[1] != no_block) share.fate->to_lost = reach.path_to(share.typical[1]);
  }
}

std::string what_holds(const Fate& fate, const SiteBook& book) {
  // The last few of a site that loses its blocks are still in use, or a stale word points to them.
  if (fate.to_held && 10 * fate.lost_bytes < 9 * fate.live_bytes)
    return name_of(*fate.to_held->anchor) +
           (fate.to_held->stacks.empty() ? "" : ", through " + blocks_from(*fate.to_held, book, ", then "));
  if (!fate.to_lost || fate.to_lost->stacks.empty()) return "";
  if (fate.to_lost->is_cycle)
    return fmt::format("a cycle of {}, to which nothing else points",
                       blocks_from(*fate.to_lost, book, " and "));
  return "lost " + blocks_from(*fate.to_lost, book, ", then ");
}

}  // namespace heapsoak::explain
