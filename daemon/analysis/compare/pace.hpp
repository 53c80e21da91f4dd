#pragma once

#include "record/timings.hpp"

namespace heapsoak::compare {

// How long something may go on. It ends at whichever comes first, and at least one is set.
struct Allowance {
  std::optional<Duration> time;
  std::optional<std::int64_t> calls;  // for each entrant
};

// What a first process has shown of an entrant.
struct SpeedEstimate {
  double seconds_per_call = 0;
  double start_seconds = 0;  // to start and end a process
  std::int64_t warm_up_calls = 0;
  std::int64_t threads = 1;
  std::int64_t inputs = 0;  // or the calls of a trace's lap
  bool makes_laps = false;
};

struct Pace {
  std::int64_t warm_up_calls = 0;
  std::int64_t turn_calls = 0;

  bool operator==(const Pace&) const = default;
};

struct HeatPlan {
  std::vector<Pace> paces;  // for each entrant
  std::int64_t rounds = 0;
  std::size_t most_heats = 0;
};

// Entrants of like speed make the same calls, and so get the same inputs in each round.
HeatPlan plan_heats(std::span<const SpeedEstimate> estimates, const Allowance& allowance);

}  // namespace heapsoak::compare
