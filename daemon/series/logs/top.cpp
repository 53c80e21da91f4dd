#include <algorithm>

#include "series/logs/formats.hpp"

namespace heapsoak::series {
namespace {

bool is_tops_title(std::string_view line) {
  return line.starts_with("top - ") && line.find(" up ") != std::string_view::npos;
}

bool is_tops_header(std::string_view line) {
  return !has_digit(line) && std::ranges::count(words_in(line), "RES") > 0;
}

bool is_line_of_top(std::string_view line, std::size_t dates) {
  return is_tops_title(line) || (dates > 0 && is_tops_header(line) && line.starts_with("PID "));
}

// A title has only the time of day, which cannot tell a day from none.
bool has_date_for_each_title(std::string_view text) {
  std::ptrdiff_t spare_dates = 0;
  for (Lines lines(text); const auto line = lines.next();)
    spare_dates += is_tops_title(*line) ? -1 : time_on_line(*line) ? 1 : 0;
  return spare_dates >= 0;
}

void read_top(ToolLog& log) {
  log.set_unit("VIRT RES SHR SWAP USED DATA CODE", 1024);
  const bool is_dated = has_date_for_each_title(log.text());
  ProcessHeader header;
  bool is_in_summary = false;
  while (const auto line = log.next()) {
    const std::string_view rest = header.begins_with_time() ? *line : log.after_stamp();
    if (is_tops_title(rest)) {
      if (!is_dated && !log.has_stamp()) log.set_stamp(time_on_line(words_in(rest)[2]));
      is_in_summary = true;
      log.pass();
    } else if (is_tops_header(rest)) {
      header = ProcessHeader(rest, log.indent_of(rest));
      is_in_summary = false;
      log.pass();
    } else if (is_in_summary && rest.find(':') < rest.find_first_of(".,") && !has_digit(rest.substr(0, 1))) {
      log.pass();
    } else {
      log.add_process(header, rest, "RES");
    }
  }
}

}  // namespace

const LogFormat top_log{"top -b", is_line_of_top, read_top};

}  // namespace heapsoak::series
