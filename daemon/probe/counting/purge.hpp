#pragma once

#include "probe/counting/process.hpp"

namespace heapsoak::probe {

void purge_now();

// The caller must have stepped aside, and be outside the allocator.
inline void purge_if_asked() {
  if (process.region->purge.stage.load(std::memory_order_relaxed) == PurgeRequest::Stage::asked) purge_now();
}

}  // namespace heapsoak::probe
