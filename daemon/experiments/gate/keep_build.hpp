#pragma once

#include "record/run_record.hpp"

// A run's copy of what it has run, so that a later night can run it again when the build folder is long gone.
namespace heapsoak::gate {

inline constexpr std::uint64_t most_kept_input_bytes = 64 * mib;

// Copies into the run's folder, and notes that in its facts. What cannot be copied is a warning.
void keep_build(RunRecord& run, const fs::path& run_folder, bool with_inputs);

}  // namespace heapsoak::gate
