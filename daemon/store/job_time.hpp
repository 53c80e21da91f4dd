#pragma once

#include "record/run_record.hpp"

namespace heapsoak {

// Sets the run's `further_time`, in the record and in its folder. A failure to store it is only logged.
void note_further_time(const fs::path& folder, RunRecord& run, Duration time);

}  // namespace heapsoak
