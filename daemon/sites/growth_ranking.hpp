#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <vector>

namespace heapsoak {

// A stack's sampled blocks at one moment.
struct StackLevel {
  std::int64_t live_bytes = 0;
  double variance = 0;
  double freed_variance = 0;  // of all the blocks that it has lost so far
};

using StackLevels = std::map<std::uint64_t, StackLevel>;  // by the stack's key

struct StackGrowth {
  std::uint64_t key = 0;
  std::int64_t growth_bytes = 0;
  std::int64_t live_bytes = 0;
  double score = 0;     // the growth that neither chance nor the past explains
  double variance = 0;  // of the growth
};

// Says which stacks' live bytes grow, from about 30 snapshots of the later part of a process's life.
// An age is in any unit.
class GrowthRanking {
 public:
  bool wants_snapshot(std::int64_t age) const;
  void add(std::int64_t age, const StackLevels& levels);

  // Whether two stacks allocate at the same instruction.
  using SameOrigin = std::function<bool(std::uint64_t, std::uint64_t)>;

  // Those that grew since the middle of the life, the highest score first.
  std::vector<StackGrowth> ranked(const SameOrigin& same_origin) const;
  // False once `ranked` can no longer give this stack.
  bool remembers(std::uint64_t key) const;

 private:
  struct Snapshot {
    std::int64_t age = 0;
    std::vector<std::pair<std::uint64_t, StackLevel>> levels;  // in order of key

    StackLevel level_of(std::uint64_t key) const;
  };

  StackLevel floor_between(std::uint64_t key, double from_share, double to_share) const;
  double largest_fall(std::uint64_t key) const;
  double variance_of_change(std::uint64_t key) const;
  std::vector<std::pair<std::int64_t, std::uint64_t>> drained_stacks() const;
  void drop_replacements(std::vector<StackGrowth>& growing, const SameOrigin& same_origin) const;

  std::deque<Snapshot> snapshots_;
};

}  // namespace heapsoak
