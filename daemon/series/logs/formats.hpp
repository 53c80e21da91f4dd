#pragma once

#include "series/logs/tool_log.hpp"
#include "tabular/grid.hpp"

namespace heapsoak::series {

extern const LogFormat pidstat_log;
extern const LogFormat sar_log;
extern const LogFormat top_log;
extern const LogFormat vmstat_log;
extern const LogFormat free_log;
extern const LogFormat pmap_log;
extern const LogFormat docker_stats_log;
extern const LogFormat kubectl_top_log;
extern const LogFormat vmrss_log;
extern const LogFormat meminfo_log;
extern const LogFormat mprof_log;
extern const LogFormat psrecord_log;
extern const LogFormat smem_log;
extern const LogFormat ps_log;
extern const LogFormat lone_number_log;

// One tool's rows, and how to read them.
struct LogTable {
  Grid grid;
  CsvOptions options;
};

// A table for each known tool whose log the text holds, by its first lines. None for any other text.
std::vector<LogTable> tables_of_logs(std::string_view text, const CsvOptions& options,
                                     std::vector<std::string>& notes);

}  // namespace heapsoak::series
