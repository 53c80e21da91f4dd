#include "series/logs/formats.hpp"

#include <array>

namespace heapsoak::series {

const LogFormat* format_of_log(std::string_view text) {
  constexpr std::size_t most_lines = 400;
  const std::array formats{&pidstat_log,      &top_log,   &smem_log,     &vmrss_log, &vmstat_log,
                           &docker_stats_log, &mprof_log, &psrecord_log, &ps_log};
  for (Lines lines(text); const auto line = lines.next();) {
    for (const LogFormat* format : formats) {
      if (format->is_its_line(*line)) return format;
    }
    if (lines.number() == most_lines) break;
  }
  return nullptr;
}

}  // namespace heapsoak::series
