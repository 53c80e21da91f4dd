#pragma once

#include <map>
#include "record/run_record.hpp"

// A heat starts a fresh process for each entrant, warms them up, and lets them take turns for some rounds.
namespace heapsoak::compare {

// One entrant's process in one heat.
struct HeatProcess {
  ProcessState cold;             // after each thread's first call
  ProcessState warm;             // after warm-up
  ProcessState last;             // once it has ended
  std::vector<Histogram> turns;  // the call times of each round

  Histogram steady_latency() const { return last.latency.since(warm.latency); }
  bool died() const { return last.end && last.end->is_failure(); }
};

// One entrant's processes. Those at the same index ran together; one that has died enters no further heat.
using Heats = std::vector<HeatProcess>;

// With fewer, an interval is too wide to be of use.
inline constexpr std::size_t fewest_heats = 5;

// What `compare` has measured. A cell's process in the run is its pilot: a first process, which shows the
// cell's speed, its results, and when its memory stops growing. The times come from its heats.
struct CellTimings {
  std::map<std::int64_t, std::uint64_t> checksums;  // of the pilot, by the number of calls made
  Heats heats;
};

// By the id of the cell's pilot.
using Timings = std::map<std::int64_t, CellTimings>;

}  // namespace heapsoak::compare
