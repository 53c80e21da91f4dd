#pragma once

#include "supervisor/process/launch.hpp"

namespace heapsoak {

// What a worker said as a fatal signal reached it. The numbers are 0 if it did not tell.
struct CrashScene {
  int signal = 0;
  std::int64_t call = 0;
  std::vector<std::string> stack;  // innermost first
};

// Reads the text of a `crashed` reply, and names its frames.
CrashScene read_crash_report(const std::string& text, const ModulePaths& module);

}  // namespace heapsoak
