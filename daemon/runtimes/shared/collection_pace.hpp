#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "base/clock.hpp"

namespace heapsoak::runtimes {

// When to force a collection in one process: ever more seldom, for a fortieth of the time at most, and not
// while that would hide a fault. An object that is never closed keeps its descriptor or its native memory
// until it is collected, and the collector, which knows of neither, may not run for hours.
class CollectionPace {
 public:
  struct Look {
    Duration age{};
    std::int64_t resident_bytes = 0;
    std::int64_t native_bytes = 0;  // from malloc, and unknown to the collector
    std::int64_t descriptors = 0;
    bool has_collected_by_itself = false;  // since the look before, so that another would hide nothing
  };
  enum class Step { wait, collect, hold_back };
  // Cleaners and finalizers run a little after the collection, and on a busy machine later still.
  static constexpr Duration time_to_clean_up = std::chrono::milliseconds(500);

  Step next(const Look& look);
  // Forced or not.
  void note_collection(Duration age, Duration cost);
  Duration interval_at(Duration age) const;

 private:
  enum class Phase { gathering, collecting, cleaning_up };

  // One sort of thing that only a collection frees.
  class Hoard {
   public:
    // True if it has all gone without a collection, and so was in use.
    bool add(std::int64_t amount, Phase phase);
    void mark();
    void note_collection(Duration gathered_for);
    void begin_interval();
    // How fast it piles up, if the last two collections have each freed that. It is over the last interval or
    // two.
    double per_second(Duration span) const;

   private:
    struct Course {
      std::int64_t floor = INT64_MAX;
      std::int64_t largest_fall = 0;
    };

    std::int64_t last_ = 0;
    Course earlier_;
    Course present_;
    std::int64_t before_collection_ = 0;
    std::int64_t usual_swing_ = 0;
    std::int64_t fallen_ = 0;  // through the last collection
    std::int64_t lowest_ = 0;  // since then
    Duration gathered_for_ = time_to_clean_up;
    std::array<double, 2> freed_per_second_{};
  };

  bool is_awaited_at(Duration age) const;
  void ask(Duration age);

  std::array<Hoard, 2> hoards_;
  Duration collected_at_{};
  Duration earlier_interval_at_{};
  Duration present_interval_at_{};
  std::optional<Duration> asked_at_;
  Duration holds_back_until_{};
  Duration cost_{};
};

}  // namespace heapsoak::runtimes
