#include "export/compare/reports.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "export/compare/wording.hpp"
#include "export/markdown.hpp"
#include "export/reports.hpp"

namespace heapsoak::compare {
namespace {

std::string table_as_text(const Table& table) {
  std::string text = wording::wrapped(fmt::format("== {}. {}", table.name, method_of(table)));
  for (const Sheet& sheet : {times_sheet(table, true), counts_sheet(table), crossings_sheet(table)}) {
    if (!sheet.rows.empty()) text += '\n' + format_table(sheet.rows, sheet.alignment);
  }
  if (!table.crossings.empty()) text += wording::wrapped(crossings_caption(table));
  text += "\nAdvice:\n";
  for (const Advice& advice : table.advice) text += wording::wrapped("- " + advice.message);
  const std::string budgets = suggested_budgets(table);
  if (budgets.empty()) return text;
  text += "\nA budget to paste into the workload:\n";
  for (const std::string& line : split(trim(budgets), '\n')) text += fmt::format("    {}\n", line);
  return text;
}

std::string table_as_markdown(const Table& table) {
  std::string text = fmt::format("\n## {}\n\n{}\n", markdown::escape_inline(table.name), method_of(table));
  for (const Sheet& sheet : {times_sheet(table, true), counts_sheet(table), crossings_sheet(table)}) {
    if (!sheet.rows.empty()) text += '\n' + markdown::table(sheet.rows, sheet.alignment);
  }
  if (!table.crossings.empty()) text += fmt::format("\n{}\n", crossings_caption(table));
  text += "\n### Advice\n\n";
  for (const Advice& advice : table.advice)
    text += fmt::format("- {}\n", markdown::escape_line(advice.message));
  const std::string budgets = suggested_budgets(table);
  return budgets.empty()
             ? text
             : fmt::format("{}\nA budget to paste into the workload:\n\n```yaml\n{}```\n", text, budgets);
}

}  // namespace

std::string render_text(const CompareResult& result) {
  std::vector<std::string> tables;
  tables.reserve(result.tables.size());
  for (const Table& table : result.tables) tables.push_back(table_as_text(table));
  for (const CommandTable& table : result.commands) {
    const Sheet sheet = command_sheet(table);
    tables.push_back(wording::wrapped(fmt::format("== {}. {}", table.name, method_of(table))) + '\n' +
                     format_table(sheet.rows, sheet.alignment) + "\nAdvice:\n" +
                     wording::wrapped("- " + table.advice.message));
  }
  return printable(join(tables, "\n")) + render_text_ending(result.run);
}

std::string render_markdown(const CompareResult& result) {
  std::string text = fmt::format("# heapsoak compare: {}\n", wording::headline(result.run));
  for (const Table& table : result.tables) text += table_as_markdown(table);
  for (const CommandTable& table : result.commands) {
    const Sheet sheet = command_sheet(table);
    text += fmt::format("\n## {}\n\n{}\n\n{}\n### Advice\n\n- {}\n", markdown::escape_inline(table.name),
                        method_of(table), markdown::table(sheet.rows, sheet.alignment),
                        markdown::escape_line(table.advice.message));
  }
  return text + markdown_findings(result.run) + markdown::list("Notes", wording::remarks(result.run)) +
         markdown::list("Setting", wording::setting(result.run.record));
}

void write_reports(const CompareResult& result, const fs::path& folder) {
  replace_file(folder / "report.json", render_json(result));
  replace_file(folder / "report.html", render_html(result));
  replace_file(folder / "report.md", render_markdown(result));
  replace_file(folder / "junit.xml", render_junit(result.run));
}

}  // namespace heapsoak::compare
