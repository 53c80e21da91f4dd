// "PID [TID] FUNCTION(ARGUMENTS)[=RESULT]". Once munged, a log has "#SLOT" in place of each address.
#include <fmt/core.h>

#include "trace/import/log_format.hpp"

namespace heapsoak::trace {
namespace {

constexpr std::uint64_t valloc_alignment = 4096;

// Slot 0 is not null.
std::uint64_t address_or_slot(Fields& fields) {
  return fields.take("#") ? fields.number("a slot") + 1 : fields.address();
}

std::uint64_t size_after_comma(Fields& fields) {
  fields.expect(",");
  return fields.number("a size");
}

void read_arguments(std::string_view function, Fields& fields, Request& request) {
  if (function == "malloc") {
    request.size = fields.number("a size");
  } else if (function == "calloc") {
    request.kind = RequestKind::calloc;
    const std::uint64_t count = fields.number("a count");
    request.size = array_size(count, size_after_comma(fields));
  } else if (function == "realloc") {
    request.kind = RequestKind::realloc;
    request.old_address = address_or_slot(fields);
    request.size = size_after_comma(fields);
  } else if (function == "memalign" || function == "posix_memalign" || function == "aligned_alloc") {
    request.kind = RequestKind::aligned;
    request.alignment_bits = alignment_bits_of(fields.number("an alignment"));
    request.size = size_after_comma(fields);
  } else if (function == "valloc") {
    request.kind = RequestKind::aligned;
    request.alignment_bits = alignment_bits_of(valloc_alignment);
    request.size = fields.number("a size");
  } else if (function == "free") {
    request.kind = RequestKind::free;
    request.address = address_or_slot(fields);
  } else {
    throw BadLine(fmt::format("there is no function '{:.24}'", function));
  }
}

LogEntry read_logalloc_line(std::string_view line) {
  Fields fields(line);
  LogEntry entry{.process = fields.number("a process's id")};
  Request request{.thread = fields.at_digit() ? fields.number("a thread's id") : 0};
  const std::string_view function = fields.word();
  fields.expect("(");
  if (function == "jemalloc_stats") return entry;
  read_arguments(function, fields, request);
  fields.expect(")");
  if (request.kind != RequestKind::free) {
    fields.expect("=");
    request.address = address_or_slot(fields);
  }
  fields.expect_end();
  entry.request = request;
  return entry;
}

}  // namespace

const LogFormat logalloc_log{Origin::logalloc, "Firefox's LogAlloc", R"(\d+\s+(\d+\s+)?[a-z_]+\()",
                             [] { return LineReader(read_logalloc_line); }};

}  // namespace heapsoak::trace
