#include <algorithm>

#include "series/logs/formats.hpp"

namespace heapsoak::series {
namespace {

bool is_tops_title(std::string_view line) {
  return line.starts_with("top - ") && line.find(" up ") != std::string_view::npos;
}

void read_top(ToolLog& log) {
  log.set_unit("VIRT RES SHR SWAP USED DATA CODE", 1024);
  std::string_view time;
  Words headings;
  while (const auto line = log.lines.next()) {
    const Words words = words_in(*line);
    if (is_tops_title(*line)) {
      time = words[2];
      headings.clear();
    } else if (headings.empty() && std::ranges::count(words, "RES") > 0) {
      headings = words;
    } else if (const Cells cells = cells_under(headings, words, "COMMAND");
               cell_named(cells, "RES") != "0" && !time_on_line(*line)) {
      log.add(time, cell_named(cells, "COMMAND PID"), cell_named(cells, "PID"), cells, "RES");
    }
  }
}

}  // namespace

const LogFormat top_log{"top -b", is_tops_title, read_top};

}  // namespace heapsoak::series
