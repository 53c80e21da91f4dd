#include "series/logs/formats.hpp"

#include <array>

namespace heapsoak::series {

const LogFormat* format_of_log(std::string_view text) {
  const std::array formats{&pidstat_log,      &top_log,   &smem_log,     &vmrss_log, &vmstat_log,
                           &docker_stats_log, &mprof_log, &psrecord_log, &ps_log};
  const std::string start = as_shown(text.substr(0, 1 << 16));
  bool has_date = false;
  for (Lines lines(start); const auto line = lines.next();) {
    for (const LogFormat* format : formats) {
      if ((has_date || !format->needs_date_above) && format->is_its_line(*line)) return format;
    }
    has_date = has_date || time_on_line(*line);
  }
  return nullptr;
}

}  // namespace heapsoak::series
