#pragma once

#include <optional>

#include "pattern/program.hpp"

namespace heapsoak {

// Expected values, for one of a workload's threads.
struct PoolContent {
  double blocks = 0;
  double bytes = 0;
};

// What a pool is expected to hold.
struct PoolForecast {
  std::string name;
  std::string where;
  bool on_heap = true;
  PoolContent at_start;
  PoolContent when_full;  // with the largest sizes that phases and growth give it
  // When full: the pages that it touches, and the engine's table.
  double resident_bytes = 0;
  std::string note;
};

// A checked and compiled pattern.
struct CompiledPattern {
  std::string where;
  pattern::Program program;
  std::vector<PoolForecast> pools;
  std::vector<std::string> warnings;
  double longest_idle_seconds = 0;  // in one call
  std::string longest_idle_where;   // empty if no step idles
};

}  // namespace heapsoak
