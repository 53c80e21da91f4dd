// A letter or a sign, and then numbers in hexadecimal. A realloc is a free and an allocation.
#include <fmt/core.h>

#include <cctype>

#include "trace/import/log_format.hpp"

namespace heapsoak::trace {
namespace {

constexpr std::uint64_t newest_heaptrack_format = 3;

[[noreturn]] void refuse_interpreted() {
  throw BadLine(
      "this is an interpreted file, which no longer tells which block a free is of. "
      "Record again with `heaptrack --raw PROGRAM`, and import the file that has .raw in its name");
}

class HeaptrackReader {
 public:
  LogEntry operator()(std::string_view line) {
    const char mode = line.front();
    // The program's arguments are written as they are, and may run over several lines.
    const bool looks_like_entry = line.size() > 2 && line[1] == ' ' &&
                                  std::string_view("Imtca+-").find(mode) != std::string_view::npos &&
                                  std::isxdigit(static_cast<unsigned char>(line[2])) != 0;
    if ((in_command_ && !looks_like_entry) || mode == '#') return {};
    in_command_ = mode == 'X';
    if (line.size() > 1 && line[1] != ' ' && line[1] != '\t')
      throw BadLine("it must start with one letter or sign");
    Fields fields(line.substr(1));
    LogEntry entry;
    if (mode == '+') {
      const std::uint64_t size = fields.number("a size", 16);
      if (fields.at_end() && !has_allocated_) refuse_interpreted();
      has_allocated_ = true;
      fields.number("a stack's number", 16);
      entry.request = {.address = fields.address(), .size = size};
    } else if (mode == '-') {
      entry.request = {.kind = RequestKind::free, .address = fields.address()};
    } else if (mode == 'c') {
      entry.milliseconds = fields.number("a time", 16);
    } else if (mode == 'v') {
      check_format(fields);
      // Times count from here.
      entry.milliseconds = 0;
    } else if (mode == 'a' || mode == 's' || mode == 'i') {
      refuse_interpreted();
    } else if (std::string_view("xXImtRAS").find(mode) != std::string_view::npos) {
      return entry;
    } else {
      throw BadLine("heaptrack has no line that starts so");
    }
    fields.expect_end();
    return entry;
  }

 private:
  static void check_format(Fields& fields) {
    fields.number("a version", 16);
    const std::uint64_t format = fields.at_end() ? 0 : fields.number("a format", 16);
    if (format > newest_heaptrack_format)
      throw BadLine(fmt::format("its format is {}, and the newest that is known is {}", format,
                                newest_heaptrack_format));
  }

  bool in_command_ = false;
  bool has_allocated_ = false;
};

}  // namespace

const LogFormat heaptrack_log{Origin::heaptrack, "heaptrack",
                              R"(v\s+[0-9a-f]+(\s+[0-9a-f]+)?$|\+( [0-9a-f]+){3}$)",
                              [] { return LineReader(HeaptrackReader()); }};

}  // namespace heapsoak::trace
