#pragma once

#include <functional>
#include <optional>

#include "trace/format.hpp"
#include "trace/import/fields.hpp"
#include "trace/request.hpp"

namespace heapsoak::trace {

// What one line of a log says.
struct LogEntry {
  std::optional<Request> request;
  std::optional<std::uint64_t> milliseconds;  // from any origin
  std::uint64_t process = 0;
};

// Reads a log's lines in order. They are trimmed, and none is empty. It throws a BadLine.
using LineReader = std::function<LogEntry(std::string_view line)>;

struct LogFormat {
  Origin origin;
  std::string_view title;
  const char* first_line;  // a regular expression for its start
  LineReader (*make_reader)();
};

extern const LogFormat android_log;
extern const LogFormat mtrace_log;
extern const LogFormat heaptrack_log;
extern const LogFormat logalloc_log;

inline const std::array log_formats{&android_log, &mtrace_log, &heaptrack_log, &logalloc_log};

}  // namespace heapsoak::trace
