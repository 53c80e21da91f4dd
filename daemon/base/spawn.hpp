#pragma once

#include <spawn.h>
#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"

namespace heapsoak {

// With no signal blocked or ignored. `grouping` is POSIX_SPAWN_SETSID or POSIX_SPAWN_SETPGROUP. Throws an
// Error if it cannot be started.
pid_t spawn_afresh(const std::vector<std::string>& words, const std::vector<std::string>& environment,
                   const posix_spawn_file_actions_t& actions, int grouping);

// The rest is for the tools that heapsoak runs, and does not measure.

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
