#pragma once

#include "series/logs/tool_log.hpp"

namespace heapsoak::series {

extern const LogFormat pidstat_log;
extern const LogFormat top_log;
extern const LogFormat smem_log;
extern const LogFormat vmrss_log;
extern const LogFormat vmstat_log;
extern const LogFormat docker_stats_log;
extern const LogFormat mprof_log;
extern const LogFormat psrecord_log;
extern const LogFormat ps_log;

// By its first lines. Null for any other text.
const LogFormat* format_of_log(std::string_view text);

}  // namespace heapsoak::series
