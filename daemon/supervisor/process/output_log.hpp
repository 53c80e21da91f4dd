#pragma once

#include <string_view>

#include "base/files.hpp"
#include "base/units.hpp"

namespace heapsoak {

// What a process prints. When the file is full it becomes FILE.1, so the two hold the latest output.
class OutputLog {
 public:
  static constexpr std::uint64_t most_bytes = 256 * kib;

  explicit OutputLog(fs::path file);

  // A log that cannot be written is no reason to stop a soak, so this never fails.
  void append(std::string_view bytes);

 private:
  fs::path file_;
  std::uint64_t bytes_ = 0;
};

// A file name for one process, distinct for any two, whatever the names hold.
std::string log_name(std::string_view workload, std::string_view allocator, bool twin);

}  // namespace heapsoak
