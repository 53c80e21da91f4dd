#pragma once

#include "record/run_record.hpp"

namespace heapsoak {

// The program of `exec` has no preflight check, and fails as it would have in one: under the first allocator,
// before it was ever ready. This gives such an end, or null.
const ProcessEnd* failed_start_in(const RunRecord& run);

}  // namespace heapsoak
