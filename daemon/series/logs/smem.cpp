#include <algorithm>

#include "series/logs/formats.hpp"

namespace heapsoak::series {
namespace {

bool is_smems_header(std::string_view line) {
  const Words words = words_in(line);
  return std::ranges::count(words, "Command") > 0 && std::ranges::count(words, "PSS") > 0 &&
         words.front() == "PID";
}

void read_smem(ToolLog& log) {
  log.set_unit("Swap USS PSS RSS VSS", 1024);
  std::string time;
  Words headings;
  while (const auto line = log.lines.next()) {
    if (const auto moment = time_on_line(*line)) {
      time = *moment;
    } else if (is_smems_header(*line)) {
      headings = words_in(*line);
    } else if (line->starts_with("---")) {
      headings.clear();  // the totals follow
    } else {
      const Cells cells = cells_under(headings, words_in(*line), "Command");
      log.add(time, cell_named(cells, "Command"), cell_named(cells, "PID"), cells,
              cell_named(cells, "RSS").empty() ? "PSS" : "RSS");
    }
  }
}

}  // namespace

const LogFormat smem_log{"smem", is_smems_header, read_smem};

}  // namespace heapsoak::series
