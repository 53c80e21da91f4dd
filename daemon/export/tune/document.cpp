#include <fmt/format.h>

#include "analysis/tune/offers.hpp"
#include "base/secrets.hpp"
#include "export/findings/sections.hpp"
#include "export/kinds/run_again.hpp"
#include "export/reports.hpp"
#include "export/tune/paste.hpp"
#include "export/tune/plots.hpp"
#include "export/tune/wording.hpp"

namespace heapsoak::tune {
namespace {

doc::Sheet trials_sheet(const Tuning& tuning) {
  wording::Table rows{{"stage", "candidate", "length", "resident", "peak", "time", ""}};
  for (const Trial& trial : tuning.trials) {
    const auto size = [](std::optional<double> bytes) { return bytes ? format_bytes(*bytes) : "-"; };
    const std::optional<double> time = time_ratio_of(tuning, trial);
    rows.push_back({std::string(name_of(trial.stage)), describe(tuning.candidates[trial.candidate]),
                    length_text(tuning.unit, trial.length),
                    size(trial.failure.empty() ? later_resident_bytes(trial) : std::nullopt),
                    size(trial.container_peak_bytes ? trial.container_peak_bytes : trial.peak_resident_bytes),
                    time ? fmt::format("{:.2f}", *time) : "-",
                    trial.failure.empty() ? "" : "dropped: it " + trial.failure});
  }
  return {rows, "llrrrrl"};
}

doc::Section chapter_of(const Answer& answer, const RunResult& run) {
  const auto cell = std::ranges::find(run.cells, &answer.workload,
                                      [](const CellResult& each) { return &each.record.workload; });
  doc::Blocks blocks;
  if (answer.before) blocks.emplace_back(doc::Sheet{before_and_after(answer), "llrlrl"});
  if (const wording::Table rows = trade_offs_of(answer); !rows.empty())
    blocks.emplace_back(doc::Sheet{rows, "llll"});
  if (const doc::Blocks plots = plots_of(answer); !plots.empty())
    blocks.insert(blocks.end(), {doc::Section{.style = "charts", .blocks = plots}, doc::ChartHint{}});
  const auto add_lines = [&](const std::string& title, const std::vector<PasteLine>& lines) {
    doc::Section section{.title = title, .style = "paste"};
    for (const PasteLine& line : lines)
      section.blocks.emplace_back(doc::Verbatim{std::string(line.place), line.text, true});
    blocks.emplace_back(section);
  };
  for (const auto& [title, proof] : changes_in(answer))
    add_lines(title, lines_to_paste(answer.tuning, proof->own.candidate, answer.workload,
                                    cell != run.cells.end() ? cell->as_typed : nullptr));
  if (answer.sizing && answer.sizing->can_be_given())
    add_lines("The request and the limit, on " +
                  wording::name(describe(answer.tuning.candidates[answer.sizing->candidate])),
              lines_to_paste(*answer.sizing));
  doc::Items remarks{remarks_on(answer)};
  const std::string command =
      command_line_of(answer.workload, cell != run.cells.end() ? cell->as_typed : nullptr);
  if (!changes_in(answer).empty() && command.find(secret_mask) != std::string::npos)
    remarks.lines.push_back(fmt::format(
        "In the shell's line, {} stands for what is masked. Put your own words back.", secret_mask));
  if (!answer.tuning.trials.empty()) remarks.lines.push_back(method_of(answer));
  blocks.emplace_back(remarks);
  if (!answer.tuning.trials.empty())
    blocks.emplace_back(
        doc::Section{
            .form = doc::Form::folded, .title = "Every trial", .blocks = {trials_sheet(answer.tuning)}},
        doc::page);
  return {.form = doc::Form::chapter,
          .title = answer.tuning.workload,
          .remark = headline_of(answer),
          .blocks = blocks};
}

}  // namespace
}  // namespace heapsoak::tune

heapsoak::doc::Document heapsoak::document_of(const tune::TuneResult& result) {
  const Verdict verdict = result.run.verdict;
  const RunRecord& record = result.run.record;
  const bool has_change =
      std::ranges::count(result.answers, tune::Outcome::change, &tune::Answer::outcome) > 0;
  const bool has_limit =
      std::ranges::any_of(result.answers, [](const tune::Answer& each) { return each.sizing.has_value(); });
  const std::string outcome = verdict != Verdict::pass ? "not tuned"
                              : has_change             ? "tuned"
                              : has_limit              ? "sized"
                                                       : "change nothing";
  doc::Document document = doc::begin_document(result.run);
  if (verdict != Verdict::inconclusive) document.heading = outcome;
  document.verdict_line = fmt::format("{}: {} (in {})", name_of(verdict), outcome,
                                      format_seconds(to_seconds(record.elapsed + record.further_time)));
  document.summary = result.answers.size() == 1 ? tune::headline_of(result.answers.front())
                                                : format_count(result.answers.size(), "workload") + ".";
  for (const tune::Answer& answer : result.answers)
    document.blocks.emplace_back(tune::chapter_of(answer, result.run));
  // The findings that a setting may cure are what the tuning was for.
  RunResult run = result.run;
  for (CellResult& cell : run.cells)
    std::erase_if(cell.findings, [](const Finding& finding) { return finding.allowed; });
  doc::add_findings(run, document);
  doc::add_notes(run, document);
  return document;
}
