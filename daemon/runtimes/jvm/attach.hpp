#pragma once

#include <optional>
#include <string>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/sample.hpp"

namespace heapsoak::runtimes::jvm {

// Where a JVM that listens takes the commands of `jcmd`.
fs::path socket_of(pid_t jvm);

// One such command. A JVM that does not listen is left alone, since waking it would take a signal.
class Command {
 public:
  Command(pid_t jvm, const std::string& line);

  bool is_under_way() const { return static_cast<bool>(socket_); }
  // Nothing if it has failed, or has not been answered within that time.
  std::optional<std::string> answer(Duration patience);

 private:
  Descriptor socket_;
  std::string received_;
};

// It collects, and then counts what can be reached. No other figure is free of garbage under every collector.
inline constexpr const char* count_live_objects = "GC.class_histogram";
Figure live_bytes_in(std::string_view histogram);

}  // namespace heapsoak::runtimes::jvm
