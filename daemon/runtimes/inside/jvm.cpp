#include "probe/counting/process.hpp"
#include "probe/moments/jvm_launch.hpp"

// A JVM is spoken to from outside, through the socket that this opens. A full collection may leave some dead
// objects in place, and before JDK 19 they cannot be told from live ones.
const char* heapsoak::probe::options_for_jvm(std::span<char*>, int version, bool is_tool) {
  constexpr int first_with_marked_fillers = 19;
  if (!process.is_program()) return nullptr;
  if (is_tool) return "-J-XX:+StartAttachListener";
  return version < first_with_marked_fillers ? "-XX:+StartAttachListener\n-XX:MarkSweepDeadRatio=0"
                                             : "-XX:+StartAttachListener";
}
