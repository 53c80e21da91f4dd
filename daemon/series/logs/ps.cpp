#include <algorithm>

#include "series/logs/formats.hpp"
#include "tabular/numbers.hpp"
#include "tabular/words.hpp"

namespace heapsoak::series {
namespace {

constexpr std::string_view headings_of_command = "COMMAND CMD COMM ARGS";
// What `ps aux` prints, and `grep` drops.
constexpr std::string_view headings_of_aux = "USER PID %CPU %MEM VSZ RSS TTY STAT START TIME COMMAND";

bool is_header_of_ps(const Words& words) {
  const auto is_of_ps = [](std::string_view word) {
    return word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ%_") == std::string_view::npos;
  };
  // Under a date for a title, a plain table begins with its times.
  return std::ranges::any_of(words, [](std::string_view word) { return is_one_of(word, "RSS RSZ"); }) &&
         !is_one_of(words.front(), "TIME TIMESTAMP DATE TS T SECONDS") &&
         std::ranges::all_of(words, is_of_ps);
}

bool is_row_of_aux(const Words& words) {
  return words.size() >= 11 && std::all_of(words.begin() + 1, words.begin() + 6, looks_like_number) &&
         words[9].find(':') != std::string_view::npos && !looks_like_number(words[7]) &&
         !scan_moment(words[0]);
}

bool is_line_of_ps(std::string_view line) {
  return is_header_of_ps(words_in(line)) || is_row_of_aux(words_in(line));
}

void read_ps(ToolLog& log) {
  log.set_unit("RSS RSZ VSZ PSS USS", 1024);
  std::string time;
  Words headings;
  while (const auto line = log.lines.next()) {
    const Words words = words_in(*line);
    if (headings.empty() && is_row_of_aux(words)) headings = words_in(headings_of_aux);
    if (const auto moment = time_on_line(*line)) {
      time = *moment;
    } else if (is_header_of_ps(words)) {
      headings = words;
    } else if (const Cells cells = cells_under(headings, words, headings_of_command);
               cell_named(cells, "RSS RSZ") != "0") {
      log.add(time, cell_named(cells, std::string(headings_of_command) + " PID"), cell_named(cells, "PID"),
              cells, "RSS RSZ");
    }
  }
}

}  // namespace

const LogFormat ps_log{"ps", is_line_of_ps, read_ps, true};

}  // namespace heapsoak::series
