// "[@ CALLER] SIGN ADDRESS [SIZE]", in hexadecimal. A realloc takes two lines.
#include <utility>

#include "trace/import/log_format.hpp"

namespace heapsoak::trace {
namespace {

// The caller's path may hold anything, but its address in brackets comes last.
std::string_view without_caller(std::string_view line) {
  if (!line.starts_with('@')) return line;
  const std::size_t bracket = line.rfind(']');
  const std::size_t end = bracket != std::string_view::npos ? bracket : line.find(' ', 2);
  return end != std::string_view::npos ? line.substr(end + 1) : "";
}

class MtraceReader {
 public:
  LogEntry operator()(std::string_view line) {
    Fields fields(without_caller(line));
    const std::optional<std::uint64_t> moving = std::exchange(moving_, std::nullopt);
    LogEntry entry;
    if (fields.take(">")) {
      if (!moving) throw BadLine("a '>' must follow a '<'");
      entry.request = {.kind = RequestKind::realloc, .address = fields.address(), .old_address = *moving};
      entry.request->size = fields.number("a size", 16);
    } else if (moving) {
      throw BadLine("a '>' must follow the '<' of the line before");
    } else if (fields.take("=")) {
      return entry;
    } else if (fields.take("<")) {
      moving_ = fields.address();
    } else if (fields.take("+")) {
      entry.request = {.address = fields.address(), .size = fields.number("a size", 16)};
    } else if (fields.take("-")) {
      entry.request = {.kind = RequestKind::free, .address = fields.address()};
    } else if (fields.take("!")) {
      entry.request = {
          .kind = RequestKind::realloc, .old_address = fields.address(), .size = fields.number("a size", 16)};
    } else {
      throw BadLine("it has none of the signs + - < > ! =");
    }
    fields.expect_end();
    return entry;
  }

 private:
  std::optional<std::uint64_t> moving_;
};

}  // namespace

const LogFormat mtrace_log{Origin::mtrace, "glibc's mtrace", R"(= Start|@ |[-+<!] (0x|\(nil\)))",
                           [] { return LineReader(MtraceReader()); }};

}  // namespace heapsoak::trace
