#pragma once

#include "record/run_record.hpp"

namespace heapsoak {

// The checkpoint at which warm-up ends, or null if there was none. It lies in the first half of the calls.
// `now` is the process's latest state, in a checkpoint's form. Calls up to `cold_until` are cold, if that is
// in the first half too.
const LatencyCheckpoint* find_warm_up_end(std::span<const LatencyCheckpoint> checkpoints,
                                          const LatencyCheckpoint& now, std::int64_t cold_until = 0);

}  // namespace heapsoak
