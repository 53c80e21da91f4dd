#include "base/text.hpp"
#include "series/logs/formats.hpp"

namespace heapsoak::series {
namespace {

bool is_pmaps_total(const Words& words) {
  return words.size() == 5 && words[0] == "total" && words[1] == "kB" && is_digits(words[3]);
}

bool is_line_of_pmap(std::string_view line, std::size_t) {
  const Words words = words_in(line);
  return is_pmaps_total(words) || words == words_in("Address Kbytes RSS Dirty Mode Mapping");
}

// "PID: COMMAND", a line for each mapping, and their total.
void read_pmap(ToolLog& log) {
  log.set_unit("Kbytes RSS Dirty", 1024);
  Subject process;
  while (log.next()) {
    const std::string_view line = log.after_stamp();
    const Words words = words_in(line);
    if (words.empty()) continue;
    const std::string_view label = words[0].substr(0, words[0].size() - 1);
    if (is_pmaps_total(words)) {
      log.add(process, word_under_each(words_in("Kbytes RSS Dirty"), {words.begin() + 2, words.end()}),
              "RSS");
    } else if (words[0].ends_with(':') && is_digits(label)) {
      process = {trim(line.substr(words[0].size())), label};
      log.pass();
    } else if (words[0].size() >= 8 &&
               words[0].find_first_not_of("0123456789abcdef") == std::string_view::npos) {
      log.pass();
    }
  }
}

}  // namespace

const LogFormat pmap_log{"pmap -x", is_line_of_pmap, read_pmap};

}  // namespace heapsoak::series
