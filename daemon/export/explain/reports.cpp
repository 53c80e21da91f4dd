#include "export/explain/reports.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "export/explain/wording.hpp"
#include "export/markdown.hpp"
#include "export/reports.hpp"
#include "export/wording.hpp"

namespace heapsoak::explain {
namespace {

constexpr std::size_t most_printed_sites = 3;
constexpr std::size_t most_printed_frames = 8;

std::string stack_lines(const std::vector<std::string>& frames, std::string_view indent) {
  std::string text;
  for (const std::string& line : wording::frame_lines(frames, most_printed_frames))
    text += fmt::format("{}{}\n", indent, line);
  return text;
}

std::string explanation_as_text(const Explanation& explanation, const CellResult* cell) {
  std::string text = wording::wrapped(fmt::format("== {} on {}. {}", explanation.workload,
                                                  explanation.allocator, headline_of(explanation, cell)));
  for (const Section& section : sections_of(explanation)) {
    text += '\n' + wording::wrapped(section.heading);
    for (std::size_t index = 0; index < std::min(most_printed_sites, section.suspects.size()); ++index)
      text += wording::wrapped(fmt::format("{}. {}", index + 1, section.suspects[index].summary)) +
              stack_lines(section.suspects[index].frames, "");
  }
  const std::vector<std::string> remarks = remarks_on(explanation, cell);
  if (!remarks.empty()) text += '\n';
  for (const std::string& remark : remarks) text += fmt::format("- {}\n", remark);
  return text;
}

}  // namespace

RunResult without_guesses(const ExplainResult& result) {
  RunResult run = result.run;
  for (CellResult& cell : run.cells) {
    cell.notes.clear();
    cell.next_steps.clear();
    for (Finding& finding : cell.findings) {
      if (finding.next_steps.empty() || finding.next_steps.front() == NextStep::tune) continue;
      finding.next_steps.clear();
      finding.sites.reset();
      finding.advice.clear();
    }
  }
  return run;
}

std::string render_text(const ExplainResult& result) {
  std::vector<std::string> parts;
  parts.reserve(result.explanations.size());
  for (const Explanation& each : result.explanations)
    parts.push_back(explanation_as_text(each, result.cell_of(each)));
  return printable(join(parts, "\n")) + render_text_ending(without_guesses(result));
}

std::string render_markdown(const ExplainResult& result) {
  std::string text = fmt::format("# heapsoak explain: {}\n", wording::headline(result.run));
  for (const Explanation& each : result.explanations) {
    text += fmt::format("\n## {}\n\n{}\n", markdown::escape_inline(each.workload + " on " + each.allocator),
                        markdown::escape_line(headline_of(each, result.cell_of(each))));
    for (const Section& section : sections_of(each)) {
      text += fmt::format("\n**{}**\n", markdown::escape_inline(section.heading));
      for (const Suspect& suspect : section.suspects)
        text += fmt::format("\n{}\n\n{}", markdown::escape_line(suspect.summary),
                            stack_lines(suspect.frames, " "));
    }
    for (const std::string& remark : remarks_on(each, result.cell_of(each)))
      text += fmt::format("\n{}\n", markdown::escape_line(remark));
  }
  const RunResult run = without_guesses(result);
  return text + markdown_findings(run) + markdown::list("Notes", wording::remarks(run)) +
         markdown::list("Setting", wording::setting(run.record));
}

void write_reports(const ExplainResult& result, const fs::path& folder) {
  replace_file(folder / "report.json", render_json(result));
  replace_file(folder / "report.html", render_html(result));
  replace_file(folder / "report.md", render_markdown(result));
  replace_file(folder / "junit.xml", render_junit(result.run));
  replace_file(folder / "bencher.json", render_bencher(result.run));
  write_measurements(result.run, folder);
}

}  // namespace heapsoak::explain
