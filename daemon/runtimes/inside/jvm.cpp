#include "probe/counting/process.hpp"
#include "probe/moments/jvm_launch.hpp"

// A JVM is spoken to from outside, through the socket that this opens.
const char* heapsoak::probe::options_for_jvm(std::span<char*>, int, bool is_tool) {
  if (!process.is_program()) return nullptr;
  return is_tool ? "-J-XX:+StartAttachListener" : "-XX:+StartAttachListener";
}
