#pragma once

#include "recorder/recorded_process.hpp"

namespace heapsoak::recorder {

struct RecordOrder {
  fs::path program;
  std::vector<std::string> words;
  fs::path library;
  fs::path trace;
  std::optional<Duration> duration;  // after which the program goes on unrecorded
};

struct Recording {
  int wait_status = 0;  // of the first process
  std::vector<RecordedTrace> traces;
  bool has_failed_write = false;
};

// Runs the program with this process's own standard streams, and passes signals on to it. It returns once the
// whole tree has ended, or on a signal once the first process has. Throws an Error if it cannot begin.
Recording record(const RecordOrder& order);

}  // namespace heapsoak::recorder
