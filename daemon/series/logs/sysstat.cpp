#include <algorithm>

#include "series/logs/formats.hpp"

namespace heapsoak::series {
namespace {

bool is_pidstats_header(std::string_view line, std::size_t) {
  return line.find("minflt/s") != std::string_view::npos && line.ends_with(" Command");
}

bool is_sars_header(std::string_view line, std::size_t) {
  const Words words = words_in(line);
  return std::ranges::count(words, "kbmemfree") > 0 && std::ranges::count(words, "%memused") > 0;
}

// The banner, and the averages in any language.
bool is_about_whole_log(std::string_view line) {
  const Words words = words_in(line);
  return words[0] == "Linux" ||
         (!has_digit(words[0]) && (words[0].ends_with(':') || (words.size() > 1 && words[1] == ":")));
}

// Each line begins with its time: of the day, of 12 hours or 24, or since 1970. With several reports, each
// has its own header.
void read_pidstat(ToolLog& log) {
  log.set_unit("VSZ RSS", 1024);
  ProcessHeader header;
  while (const auto line = log.next()) {
    const std::string_view rest = line->starts_with("# Time") ? line->substr(6) : log.after_stamp();
    if (is_about_whole_log(*line)) {
      log.pass();
    } else if (rest.ends_with(" Command") && !has_digit(rest)) {
      header = is_pidstats_header(rest, 1) ? ProcessHeader(rest) : ProcessHeader();
      log.pass();
    } else if (log.has_stamp()) {
      header.empty() ? log.pass() : log.add_process(header, rest, "RSS");
    }
  }
}

void read_sar(ToolLog& log) {
  Words headings;
  while (const auto line = log.next()) {
    const std::string_view rest = log.after_stamp();
    const Words words = words_in(rest);
    const bool is_header =
        std::ranges::none_of(words, [](auto word) { return has_digit(word.substr(0, 1)); });
    const bool is_of_other_report = log.has_stamp() && !is_header && headings.empty();
    if (is_about_whole_log(*line) || rest.starts_with("LINUX RESTART") || is_of_other_report) {
      log.pass();
    } else if (log.has_stamp() && is_header) {
      headings = is_sars_header(rest, 1) ? words : Words();
      for (const std::string_view heading : headings) {
        if (heading.starts_with("kb")) log.set_unit(heading, 1024);
      }
      log.pass();
    } else if (log.has_stamp() && words.size() == headings.size()) {
      log.add(only_subject, word_under_each(headings, words), "kbmemfree kbavail kbbuffers kbcached");
    }
  }
}

}  // namespace

const LogFormat pidstat_log{"pidstat", is_pidstats_header, read_pidstat};
const LogFormat sar_log{"sar -r", is_sars_header, read_sar, true};

}  // namespace heapsoak::series
