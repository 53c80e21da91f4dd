#pragma once

#include "config/pattern/compiled_pattern.hpp"
#include "config/pattern/read_sizes.hpp"

namespace heapsoak {

inline constexpr std::uint64_t most_blocks_in_pool = 1'000'000'000;

// A pool as it is written, and what the steps turn out to do with it.
struct PoolDraft {
  Value value;
  pattern::PoolSpec spec;
  Sizes sizes;

  bool gets_blocks = false;
  // Over the phases that allocate into it; 0 while none does.
  double least_scale = 0;
  double most_scale = 0;
  std::uint64_t grows_up_to = 0;

  void note_allocation(double one_scale, double other_scale);
};

// One entry of `pools`.
PoolDraft read_pool(const Value& value, std::vector<std::string>& warnings);

// Checks the pool against its steps, and adds it to the program and the forecast.
void add_pool(const PoolDraft& pool, CompiledPattern& plan);

}  // namespace heapsoak
