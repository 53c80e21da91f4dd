#pragma once

#include "record/run_record.hpp"

// What a run adds to its run.db once its soak has ended.
namespace heapsoak::gate {

// For the latest start in the folder.
void write_night(const fs::path& folder, const Gate& gate, const Night& night);

// Nothing if the latest start has none. It reads little else of the file.
std::optional<Night> read_night(const fs::path& folder);

}  // namespace heapsoak::gate
