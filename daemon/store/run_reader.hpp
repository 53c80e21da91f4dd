#pragma once

#include "record/run_record.hpp"

namespace heapsoak {

bool holds_run(const fs::path& folder);

// The latest start of the run in a folder. The file is not changed, and may be in use.
RunRecord read_run(const fs::path& folder);

// As read_run, but nothing if no run has begun in the folder.
std::optional<RunRecord> read_run_to_resume(const fs::path& folder);

}  // namespace heapsoak
