#pragma once

#include <deque>

#include "inspect/glibc/block_tally.hpp"
#include "record/program_state.hpp"

namespace heapsoak {

// Says which blocks are piling up, from tallies of the heaps of one life.
class PileTracker {
 public:
  // For the tally that `conclude` ends.
  void add(const glibc::BlockTally& tally, pid_t pid, MemoryView& memory, std::span<const MemoryArea> areas);
  // Without an age it is dropped, as one that is not whole.
  void conclude(std::optional<std::int64_t> age);
  void describe(ProgramState& state) const;

 private:
  // A class's name, or else a class of sizes.
  using Tally = std::map<std::pair<std::string, glibc::Word>, glibc::BlockTally::Count>;

  Tally present_;
  // The earliest is the one that the next is held against. It is from under half of the age.
  std::deque<std::pair<std::int64_t, Tally>> earlier_;
  std::vector<Pile> piles_;
  std::int64_t span_ms_ = 0;
};

}  // namespace heapsoak
