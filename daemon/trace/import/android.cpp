// "TID: FUNCTION ADDRESS ARGUMENTS... [START_NS END_NS [MORE...]]". Newer versions add a block's resident
// bytes.
#include <fmt/core.h>

#include "trace/import/log_format.hpp"

namespace heapsoak::trace {
namespace {

LogEntry read_android_line(std::string_view line) {
  Fields fields(line);
  Request request{.thread = fields.number("a thread's id")};
  fields.expect(":");
  const std::string_view function = fields.word();
  request.address = fields.address();
  if (function == "malloc") {
    request.size = fields.number("a size");
  } else if (function == "calloc") {
    request.kind = RequestKind::calloc;
    const std::uint64_t count = fields.number("a count");
    request.size = array_size(count, fields.number("a size"));
  } else if (function == "realloc") {
    request.kind = RequestKind::realloc;
    request.old_address = fields.address();
    request.size = fields.number("a size");
  } else if (function == "memalign") {
    request.kind = RequestKind::aligned;
    request.alignment_bits = alignment_bits_of(fields.number("an alignment"));
    request.size = fields.number("a size");
  } else if (function == "free" || function == "thread_done") {
    request.kind = function == "free" ? RequestKind::free : RequestKind::thread_end;
  } else {
    throw BadLine(fmt::format("there is no function '{:.24}'", function));
  }
  LogEntry entry{.request = request};
  if (fields.at_end()) return entry;
  std::uint64_t nanoseconds = fields.number("a time");
  // The end of a thread has one time, or none.
  if (request.kind != RequestKind::thread_end || !fields.at_end()) nanoseconds = fields.number("an end time");
  if (nanoseconds > 0) entry.milliseconds = nanoseconds / 1'000'000;
  return entry;
}

}  // namespace

const LogFormat android_log{Origin::android, "Android's memory_replay", R"(\d+:\s*[a-z_]+\s)",
                            [] { return LineReader(read_android_line); }};

}  // namespace heapsoak::trace
