#include <algorithm>

#include "series/logs/formats.hpp"
#include "tabular/numbers.hpp"
#include "tabular/words.hpp"

namespace heapsoak::series {
namespace {

// What `ps aux` prints, and `grep` drops.
constexpr std::string_view headings_of_aux = "USER PID %CPU %MEM VSZ RSS TTY STAT START TIME COMMAND";

bool has_heading(const Words& words, std::string_view list) {
  return std::ranges::any_of(words, [&](std::string_view word) { return is_one_of(word, list); });
}

bool is_header_of_ps(const Words& words) {
  const auto is_of_ps = [](std::string_view word) {
    return word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ%_") == std::string_view::npos;
  };
  return std::ranges::all_of(words, is_of_ps) && has_heading(words, "RSS RSZ PSS USS VSZ SZ %MEM CMD") &&
         !has_heading(words, "TIMESTAMP DATE RES");
}

bool is_row_of_aux(const Words& words) {
  return words.size() >= 11 && std::all_of(words.begin() + 1, words.begin() + 6, looks_like_number) &&
         words[9].find(':') != std::string_view::npos && !looks_like_number(words[7]) &&
         !scan_moment(words[0]);
}

// Without a date, a table's times would be taken from the columns START or TIME, which are not those of the
// looks.
bool is_line_of_ps(std::string_view line, std::size_t dates) {
  const Words words = words_in(line);
  // Under a date for a title, a plain table begins with its times.
  if (words.empty() || (dates < 2 && is_one_of(words.front(), "TIME TS T SECONDS"))) return false;
  return is_row_of_aux(words) ||
         (is_header_of_ps(words) &&
          (dates > 0 || (has_heading(words, "PID") && has_heading(words, "COMMAND CMD"))));
}

void read_ps(ToolLog& log) {
  log.set_unit("RSS RSZ VSZ PSS USS SIZE", 1024);
  ProcessHeader header;
  while (const auto line = log.next()) {
    std::string_view rest = log.after_stamp();
    const Words words = words_in(rest);
    if (is_header_of_ps(words)) {
      header = ProcessHeader(rest, log.has_stamp() ? 0 : log.indent_of(rest));
      log.pass();
      continue;
    }
    if (header.empty() && is_row_of_aux(words)) header = ProcessHeader(headings_of_aux);
    if (header.begins_with_time()) {
      log.set_stamp(std::nullopt);
      rest = *line;
    }
    log.add_process(header, rest, "RSS RSZ PSS USS");
  }
}

}  // namespace

const LogFormat ps_log{"ps", is_line_of_ps, read_ps};

}  // namespace heapsoak::series
