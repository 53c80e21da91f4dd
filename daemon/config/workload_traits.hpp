#pragma once

#include <string>

#include "base/units.hpp"

namespace heapsoak {

enum class AgeUnit { calls, milliseconds };
enum class MemoryGauge { resident_size, linear_memory };

// What the rest of heapsoak needs to know of a workload's kind. It is stored with the run.
struct WorkloadTraits {
  AgeUnit age_unit = AgeUnit::calls;                // of Sample::age
  MemoryGauge memory = MemoryGauge::resident_size;  // what Sample::resident_bytes measures
  bool may_be_rerun = true;                         // from a kept copy, by a later run
  bool is_reloadable = false;                       // a new build can be swapped into its process
  bool takes_inputs = false;
  bool has_load = false;              // another process keeps it busy
  bool must_run_alone = false;        // two copies of it could be taken for each other
  bool has_own_data = false;          // each start of it has a new folder, or new services
  bool is_only_watched = false;       // heapsoak did not start it, and may neither kill nor change it
  bool is_followed = false;           // when it has gone, its successor is watched, in any run
  bool is_read_from_outside = false;  // it has no probe, and its heap is read through /proc
  std::int64_t calls_per_lap = 0;     // 0 unless its calls repeat in laps, of which only the sum compares
  Duration time_to_stop{};            // beyond what any process gets
  std::string found_by;               // of a host's service: the workload that stands for them all
  std::string uncountable_because;    // empty if its allocations can be counted
  std::string ages_differ_because;    // empty if a young process is a measure of an old one's speed
};

}  // namespace heapsoak
