#include <algorithm>

#include "series/logs/formats.hpp"

namespace heapsoak::series {
namespace {

bool is_psrecords_header(std::string_view line, std::size_t) {
  return (line.starts_with("# Elapsed time") && line.find("Real (MB)") != std::string_view::npos) ||
         line.starts_with("elapsed_time,nproc,cpu,mem_real,mem_virtual");
}

// Its plain log, or its CSV. Columns about I/O may follow.
void read_psrecord(ToolLog& log) {
  log.set_unit("Real Virtual mem_real mem_virtual", 1 << 20);
  Words headings;
  while (const auto line = log.next()) {
    if (is_psrecords_header(*line, 1)) {
      headings = words_in(line->starts_with('#') ? "Elapsed CPU Real Virtual"
                                                 : "elapsed_time nproc cpu mem_real mem_virtual");
      continue;
    }
    std::string row(*line);
    std::ranges::replace(row, ',', ' ');
    const Cells cells = word_under_each(headings, words_in(row));
    if (cells.empty() || line->starts_with('#')) continue;
    log.set_stamp(std::string(cells.front().second));
    log.add(only_subject, cells, "Real mem_real");
  }
}

}  // namespace

const LogFormat psrecord_log{"psrecord", is_psrecords_header, read_psrecord};

}  // namespace heapsoak::series
