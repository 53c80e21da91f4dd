#include <algorithm>

#include "series/logs/formats.hpp"
#include "tabular/words.hpp"

namespace heapsoak::series {
namespace {

bool is_pidstats_header(std::string_view line) {
  const Words words = words_in(line);
  return std::ranges::count(words, "minflt/s") > 0 && words.back() == "Command";
}

// Each line begins with its time: of the day, of 12 hours or 24, or since 1970. With several reports, each
// has its own header.
void read_pidstat(ToolLog& log) {
  log.set_unit("VSZ RSS", 1024);
  Words headings;
  while (const auto line = log.lines.next()) {
    Words words = words_in(*line);
    if (words.size() < 3) continue;
    const std::ptrdiff_t words_of_time = words[0] == "#" || is_one_of(words[1], "AM PM") ? 2 : 1;
    const std::optional<std::string> time = time_on_line({words[0].begin(), words[words_of_time - 1].end()});
    words.erase(words.begin(), words.begin() + words_of_time);
    if (words.back() == "Command") {
      headings = is_pidstats_header(*line) ? words : Words();
    } else if (const Cells cells = cells_under(headings, words, "Command");
               time && !is_one_of(cell_named(cells, "TGID"), "- 0")) {
      log.add(*time, cell_named(cells, "Command"), cell_named(cells, "PID TGID"), cells, "RSS");
    }
  }
}

}  // namespace

const LogFormat pidstat_log{"pidstat", is_pidstats_header, read_pidstat};

}  // namespace heapsoak::series
