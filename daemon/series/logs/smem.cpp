#include <algorithm>

#include "series/logs/formats.hpp"
#include "tabular/words.hpp"

namespace heapsoak::series {
namespace {

bool is_smems_header(std::string_view line, std::size_t dates) {
  const Words words = words_in(line);
  const auto has = [&](std::string_view list) {
    return std::ranges::any_of(words, [&](std::string_view word) { return is_one_of(word, list); });
  };
  const auto is_of_smem = [](std::string_view word) {
    return is_one_of(word, "PID User Name Command Maps Swap USS PSS RSS VSS");
  };
  return has("Command Name") && has("USS PSS RSS") && (dates > 0 || has("PID")) &&
         std::ranges::all_of(words, is_of_smem);
}

void read_smem(ToolLog& log) {
  log.set_unit("Swap USS PSS RSS VSS", 1024);
  ProcessHeader header;
  bool are_totals_next = false;
  while (log.next()) {
    const std::string_view line = log.after_stamp();
    if (is_smems_header(line, 1)) {
      header = ProcessHeader(line, log.indent_of(line));
      log.pass();
    } else if (are_totals_next) {
      log.pass();
    } else {
      log.add_process(header, line, "RSS PSS USS");
    }
    are_totals_next = line.starts_with("---") && line.size() > 20 && !are_totals_next;
  }
}

}  // namespace

const LogFormat smem_log{"smem", is_smems_header, read_smem};

}  // namespace heapsoak::series
