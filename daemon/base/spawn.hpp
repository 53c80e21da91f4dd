#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"

// For the tools that heapsoak runs, and does not measure.
namespace heapsoak {

// In a session of its own, so that it outlives its parent and gets no Ctrl-C, and with no descriptors but its
// first three. -1 stands for /dev/null. Throws an Error if it cannot be started.
pid_t start_detached(const std::vector<std::string>& words, int input, int output, int errors);

struct FinishedTool {
  std::optional<int> wait_status;  // nothing if it took too long, and was killed
  std::string output;
  std::string errors;

  bool succeeded() const { return wait_status == 0; }
  // "`title` exited with status 1: ...", which is safe to show.
  std::string complaint(std::string_view title, Duration patience) const;
};

// Starts it like that with no input, and waits for it.
FinishedTool run_tool(const std::vector<std::string>& words, Duration patience);

}  // namespace heapsoak
