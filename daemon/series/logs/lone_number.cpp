#include "series/logs/formats.hpp"
#include "tabular/numbers.hpp"

namespace heapsoak::series {
namespace {

bool is_lone_number(std::string_view line, std::size_t dates) {
  return dates > 0 && looks_like_number(line) &&
         (line.find(' ') == std::string_view::npos || line.ends_with('B'));
}

// As from `ps -o rss=`, or a cgroup's memory.current.
void read_lone_numbers(ToolLog& log) {
  while (const auto line = log.next()) {
    if (is_lone_number(*line, 1)) log.add({}, {{"value", *line}}, "value");
  }
}

}  // namespace

const LogFormat lone_number_log{"one number under each date", is_lone_number, read_lone_numbers};

}  // namespace heapsoak::series
