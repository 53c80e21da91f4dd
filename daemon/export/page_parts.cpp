#include "export/page_parts.hpp"

#include "base/text.hpp"
#include "export/page_files.hpp"

namespace heapsoak::page_parts {
namespace {

using template_values::List;
using template_values::Object;
using template_values::text;
using template_values::texts;
using template_values::Value;

List finding_views(const RunResult& run, bool shows_allowed) {
  List findings;
  for (const CellResult& cell : run.cells) {
    for (const Finding& finding : cell.findings) {
      if (finding.allowed && !shows_allowed) continue;
      findings.emplace_back(Object{{"cell", text(wording::cell_name(cell))},
                                   {"label", wording::label(finding)},
                                   {"tone", finding.allowed ? "allowed" : "fail"},
                                   {"message", text(finding.message)},
                                   {"follow_up", texts(wording::follow_up(finding, cell))},
                                   {"stack", text(join(finding.scene.stack, "\n"))},
                                   {"last_output", text(finding.last_output)}});
    }
  }
  return findings;
}

}  // namespace

Object sheet_view(const wording::Table& table, std::string_view alignment, std::string_view title,
                  std::string_view caption) {
  const auto fields = [&](const std::vector<std::string>& row) {
    List list;
    for (const std::string& field : row)
      list.emplace_back(Object{{"right", alignment[list.size()] == 'r'}, {"field", text(field)}});
    return list;
  };
  List rows;
  for (const auto& row : std::span(table).subspan(1)) rows.emplace_back(Object{{"fields", fields(row)}});
  return {
      {"title", text(title)}, {"caption", text(caption)}, {"heads", fields(table.front())}, {"lines", rows}};
}

std::string render_page(std::string_view body, Object view, const RunResult& run, bool shows_allowed) {
  const List findings = finding_views(run, shows_allowed);
  const List notes = texts(wording::remarks(run));
  const auto partial = [](std::string_view source) {
    return kainjow::mustache::partial([source] { return std::string(source); });
  };
  view.insert({{"verdict", text(name_of(run.verdict))},
               {"config", text(run.record.plan->config_file.filename().string())},
               {"started_at", text(run.record.started_at)},
               {"has_findings", !findings.empty()},
               {"findings", findings},
               {"has_notes", !notes.empty()},
               {"notes", notes},
               {"setting", texts(wording::setting(run.record))},
               {"body", partial(body)},
               {"sheet", partial(page_files::sheet_template)},
               {"style", std::string(page_files::style) + std::string(page_files::frame_style)}});
  return kainjow::mustache::mustache(std::string(page_files::frame_template)).render(Value(view));
}

}  // namespace heapsoak::page_parts
