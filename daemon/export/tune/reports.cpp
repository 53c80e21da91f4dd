#include "export/tune/reports.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "export/markdown.hpp"
#include "export/reports.hpp"
#include "export/tune/paste.hpp"
#include "export/tune/wording.hpp"

namespace heapsoak::tune {
namespace {

std::string paste_block(const Answer& answer, const Proof& proof, std::string_view indent,
                        const WorkloadPlan* as_typed = nullptr) {
  std::string text;
  for (const PasteLine& line :
       lines_to_paste(answer.tuning, proof.own.candidate, answer.workload, as_typed)) {
    std::string_view place = line.place;
    for (const std::string& part : split(line.text, '\n'))
      text += fmt::format("{}{:12}{}\n", indent, std::exchange(place, ""), part);
  }
  return printable(text);
}

std::string answer_as_text(const Answer& answer, const RunResult& run) {
  const auto cell = std::ranges::find(run.cells, &answer.workload,
                                      [](const CellResult& each) { return &each.record.workload; });
  const WorkloadPlan* as_typed = cell != run.cells.end() ? cell->as_typed : nullptr;
  std::string text = wording::wrapped(fmt::format("== {}. {}", answer.tuning.workload, headline_of(answer)));
  if (const wording::Table rows = before_and_after(answer); !rows.empty())
    text += '\n' + format_table(rows, before_and_after_alignment);
  for (const auto& [title, proof] : changes_in(answer))
    text += fmt::format("\n{}:\n{}", wording::name(title), paste_block(answer, *proof, "  ", as_typed));
  std::vector<std::string> remarks = remarks_on(answer);
  if (const std::string method = method_of(answer); !method.empty()) remarks.push_back(method);
  if (!remarks.empty()) text += '\n';
  for (const std::string& remark : remarks) text += wording::wrapped("- " + remark);
  return text;
}

// The findings that a setting may cure are what the tuning was for.
RunResult with_only_blocking_findings(RunResult run) {
  for (CellResult& cell : run.cells)
    std::erase_if(cell.findings, [](const Finding& finding) { return finding.allowed; });
  return run;
}

}  // namespace

std::string render_text(const TuneResult& result) {
  std::vector<std::string> parts;
  parts.reserve(result.answers.size());
  for (const Answer& answer : result.answers) parts.push_back(answer_as_text(answer, result.run));
  return printable(join(parts, "\n") + text_of_findings(with_only_blocking_findings(result.run)));
}

std::string render_markdown(const TuneResult& result) {
  std::string text = "# heapsoak tune\n";
  for (const Answer& answer : result.answers) {
    text += fmt::format("\n## {}\n\n{}\n", markdown::escape_inline(answer.tuning.workload),
                        markdown::escape_line(headline_of(answer)));
    if (const wording::Table rows = before_and_after(answer); !rows.empty())
      text += fmt::format("\n{}\n{}\n", markdown::table(rows, before_and_after_alignment), method_of(answer));
    for (const auto& [title, proof] : changes_in(answer))
      text += fmt::format("\n{}:\n\n{}", markdown::escape_line(title), paste_block(answer, *proof, "    "));
    for (const std::string& remark : remarks_on(answer))
      text += fmt::format("\n{}\n", markdown::escape_line(remark));
  }
  return text + markdown_findings(with_only_blocking_findings(result.run)) +
         markdown::list("Notes", wording::warnings(result.run.record)) +
         markdown::list("Setting", wording::setting(result.run.record));
}

void write_reports(const TuneResult& result, const fs::path& folder) {
  replace_file(folder / "report.json", render_json(result));
  replace_file(folder / "report.html", render_html(result));
  replace_file(folder / "report.md", render_markdown(result));
  replace_file(folder / "junit.xml", render_junit(result.run));
  replace_file(folder / "bencher.json", render_bencher(result.run));
  write_measurements(result.run, folder);
}

}  // namespace heapsoak::tune
