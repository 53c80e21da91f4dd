#include <algorithm>

#include "series/logs/formats.hpp"

namespace heapsoak::series {
namespace {

bool is_vmstats_header(std::string_view line) {
  const Words words = words_in(line);
  return words.size() > 10 && words[0] == "r" && words[1] == "b" && words[2] == "swpd";
}

// With -t the time comes last, under the name of its zone.
void read_vmstat(ToolLog& log) {
  constexpr std::string_view sizes = "swpd free buff cache inact active";
  log.set_unit(sizes, 1024);
  std::string time;
  Words headings;
  while (const auto line = log.lines.next()) {
    const Words words = words_in(*line);
    if (const auto moment = time_on_line(*line)) {
      time = *moment;
    } else if (is_vmstats_header(*line)) {
      headings = words;
    } else if (!headings.empty() && !line->starts_with("procs") && !line->starts_with("--")) {
      const Cells cells = cells_under(headings, words, headings.back());
      if (!cells.empty()) log.add(time_on_line(cells.back().second).value_or(time), "", "", cells, sizes);
    }
  }
}

}  // namespace

const LogFormat vmstat_log{"vmstat", is_vmstats_header, read_vmstat};

}  // namespace heapsoak::series
