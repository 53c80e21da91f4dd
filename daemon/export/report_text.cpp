#include <fmt/core.h>

#include "base/text.hpp"
#include "export/gate/baseline_table.hpp"
#include "export/kinds/wasm_tables.hpp"
#include "export/reports.hpp"
#include "export/wording.hpp"

namespace heapsoak {

std::string render_text(const RunResult& result) {
  std::string text = format_table(wording::overview(result), wording::overview_alignment(result));
  if (const wording::Table rows = baseline_table(result); !rows.empty())
    text += fmt::format("\n{}\n{}", baseline_table_title, format_table(rows, baseline_table_alignment));
  for (const WasmTable& table : wasm_tables(result))
    text += fmt::format("\n{}\n{}", table.title, format_table(table.rows, table.alignment));
  return text + render_text_ending(result);
}

std::string text_of_findings(const RunResult& result) {
  std::string text;
  // Cells of one workload often share a fault, and its advice need not be read five times.
  std::vector<std::string> last_follow_up;
  std::vector<std::string> last_sites;
  for (const CellResult& cell : result.cells) {
    for (const Finding& finding : cell.findings) {
      text +=
          fmt::format("\n{}: {}\n  {}\n", wording::cell_name(cell), wording::label(finding), finding.message);
      if (!finding.last_output.empty()) {
        text += "  Its last output:\n";
        for (const std::string& line : split(finding.last_output, '\n'))
          text += fmt::format("    {}\n", line);
      }
      if (const std::vector<std::string> sites = wording::site_lines(finding);
          std::exchange(last_sites, sites) != sites) {
        for (const std::string& line : sites) text += fmt::format("  {}\n", line);
      }
      const std::vector<std::string> follow_up = wording::follow_up(finding, cell);
      if (std::exchange(last_follow_up, follow_up) == follow_up) continue;
      for (const std::string& line : follow_up) text += fmt::format("  {}\n", line);
    }
  }
  return text;
}

std::string render_text_ending(const RunResult& result) {
  std::string text = text_of_findings(result);
  const std::vector<std::string> remarks = wording::remarks(result);
  if (!remarks.empty()) text += fmt::format("\n{}\n", join(remarks, "\n"));
  return printable(fmt::format("{}\nVerdict: {}\n", text, wording::headline(result)));
}

}  // namespace heapsoak
