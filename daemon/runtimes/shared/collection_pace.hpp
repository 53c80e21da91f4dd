#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "base/clock.hpp"

namespace heapsoak::runtimes {

// When to force a collection in one process: ever more seldom, for a hundredth of the time at most, and not
// while that would hide a fault. An object that is never closed keeps its descriptor or its native memory
// until it is collected, and the collector, which knows of neither, may not run for hours.
class CollectionPace {
 public:
  struct Look {
    Duration age{};
    std::int64_t resident_bytes = 0;
    std::int64_t native_bytes = 0;  // from malloc, and unknown to the collector
    std::int64_t descriptors = 0;
  };
  enum class Step { wait, collect, hold_back };

  Step next(const Look& look);
  // Forced or not.
  void note_collection(Duration age, Duration cost);
  Duration interval_at(Duration age) const;

 private:
  // One sort of thing that only a collection frees.
  struct Hoard {
    std::int64_t recent = 0;  // the lower of the last two looks
    std::int64_t last = 0;
    std::int64_t before_collection = 0;
    std::int64_t floor = 0;  // since then
    std::int64_t next_floor = 0;
    double freed_per_second = 0;

    void add(std::int64_t amount);
  };

  std::array<Hoard, 2> hoards_;
  Duration collected_at_{};
  Duration gathered_for_{};  // before that
  Duration floor_since_{};
  Duration next_floor_since_{};
  Duration asked_at_{};
  Duration cost_{};
};

}  // namespace heapsoak::runtimes
