#include <fmt/core.h>

#include "base/text.hpp"
#include "export/gate/baseline_table.hpp"
#include "export/kinds/wasm_tables.hpp"
#include "export/markdown.hpp"
#include "export/reports.hpp"
#include "export/wording.hpp"

namespace heapsoak {
namespace {

using markdown::escape_inline;
using markdown::escape_line;
using markdown::list;
using markdown::table;
using wording::bytes;
using wording::seconds;

std::string memory(const RunResult& result) {
  wording::Table rows{{"workload", "allocator", "trend", "live", "held, not live", "outside the allocator",
                       "harness", "a purge gave back", "page faults"}};
  for (const CellResult& cell : result.cells) {
    if (cell.record.workload.has_linear_memory()) continue;
    const ResidentAccountParts& parts = cell.measures.account;
    const Sample& latest = cell.record.process.state.latest;
    rows.push_back({cell.record.workload.name, cell.record.allocator.name,
                    cell.trends ? std::string(trend_name(cell.trends->memory)) : "-", bytes(parts.live),
                    bytes(parts.held_not_live), bytes(parts.outside), bytes(parts.harness),
                    bytes(cell.measures.purge_returned_bytes),
                    latest.minor_faults ? format_count(*latest.minor_faults + *latest.major_faults) : "-"});
  }
  return rows.size() > 1 ? "\n## Resident memory at the last sample\n\n" + table(rows, "lllrrrrrr") : "";
}

std::string time(const RunResult& result) {
  wording::Table rows{{"workload", "allocator", "trend", "mean", "p999", "max", "warm-up calls",
                       "warm-up mean", "share of time running"}};
  for (const CellResult& cell : result.cells) {
    if (!cell.record.workload.has_calls()) continue;
    const Measures& measures = cell.measures;
    rows.push_back({cell.record.workload.name, cell.record.allocator.name,
                    cell.trends ? std::string(trend_name(cell.trends->time)) : "-",
                    seconds(measures.latency.mean), seconds(measures.latency.p999),
                    seconds(measures.latency.max), format_count(measures.warm_up_calls),
                    seconds(measures.warm_up_latency.mean), wording::share(measures.running_share)});
  }
  return rows.size() > 1 ? "\n## Time per call, after warm-up\n\n" + table(rows, "lllrrrrrr") : "";
}

std::string programs(const RunResult& result) {
  wording::Table rows{{"workload", "allocator", "malloc p50", "malloc p99", "malloc max", "processes seen",
                       "load starts", "load failures"}};
  for (const CellResult& cell : result.cells) {
    const std::optional<ProgramState>& program = cell.record.process.state.program;
    if (!program) continue;
    const LatencySummary& latency = cell.measures.malloc_latency;
    rows.push_back({cell.record.workload.name, cell.record.allocator.name, seconds(latency.p50),
                    seconds(latency.p99), seconds(latency.max), format_count(program->processes_seen),
                    wording::count(program->load_starts), wording::count(program->load_failures)});
  }
  return rows.size() > 1 ? "\n## Commands\n\n" + table(rows, "llrrrrrr") : "";
}

std::string against_baseline(const RunResult& result) {
  const wording::Table rows = baseline_table(result);
  return rows.empty()
             ? ""
             : fmt::format("\n## {}\n\n{}", baseline_table_title, table(rows, baseline_table_alignment));
}

std::string wasm(const RunResult& result) {
  std::string text;
  for (const WasmTable& each : wasm_tables(result))
    text += fmt::format("\n## {}\n\n{}", each.title, table(each.rows, each.alignment));
  return text;
}

}  // namespace

std::string markdown_findings(const RunResult& result) {
  std::string text;
  for (const CellResult& cell : result.cells) {
    for (const Finding& finding : cell.findings) {
      text += fmt::format("\n### {}: {}\n\n{}\n", escape_inline(wording::cell_name(cell)),
                          wording::label(finding), escape_line(finding.message));
      if (const std::vector<std::string> sites = wording::site_lines(finding); !sites.empty()) {
        text += fmt::format("\n{}\n\n", sites.front());
        for (const std::string& line : std::span(sites).subspan(1)) text += fmt::format("    {}\n", line);
      }
      for (const std::string& line : wording::follow_up(finding, cell))
        text += fmt::format("\n{}\n", escape_line(line));
      if (finding.last_output.empty()) continue;
      text += "\nIts last output:\n\n";
      for (const std::string& line : split(printable(finding.last_output), '\n'))
        text += fmt::format("    {}\n", line);
    }
  }
  return text.empty() ? text : "\n## Findings\n" + text;
}

std::string render_markdown(const RunResult& result) {
  return fmt::format("# heapsoak: {}\n\n", wording::headline(result)) +
         table(wording::overview(result), wording::overview_alignment(result)) + markdown_findings(result) +
         against_baseline(result) + list("Notes", wording::remarks(result)) + memory(result) + time(result) +
         programs(result) + wasm(result) + list("Setting", wording::setting(result.record));
}

}  // namespace heapsoak
