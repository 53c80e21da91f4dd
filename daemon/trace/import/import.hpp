#pragma once

#include <vector>

#include "base/files.hpp"
#include "trace/format.hpp"

namespace heapsoak::trace {

enum class Overwrite { never, allowed };

struct ImportedProcess {
  fs::path trace;
  std::uint64_t events = 0;  // in the log, with those that leave no step
  Totals totals;
};

struct Import {
  Origin origin = Origin::record;
  std::string_view title;
  std::vector<ImportedProcess> processes;  // in the order of their first events; at least one
};

// Converts another tool's log, with a trace for each of its processes. `name` is for messages. If it throws
// an Error, no file is left or changed.
Import import_log(int file, const std::string& name, const fs::path& output,
                  Overwrite overwrite = Overwrite::allowed);

}  // namespace heapsoak::trace
