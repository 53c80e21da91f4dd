#include "export/tune/reports.hpp"

#include <fmt/format.h>

#include "analysis/tune/offers.hpp"
#include "export/page_files.hpp"
#include "export/page_parts.hpp"
#include "export/tune/paste.hpp"
#include "export/tune/plots.hpp"
#include "export/tune/wording.hpp"

namespace heapsoak::tune {
namespace {

using template_values::List;
using template_values::Object;
using template_values::text;
using template_values::texts;

Object trials_view(const Tuning& tuning) {
  wording::Table rows{{"stage", "candidate", "length", "resident", "peak", "time", ""}};
  for (const Trial& trial : tuning.trials) {
    const auto size = [](std::optional<double> bytes) { return bytes ? format_bytes(*bytes) : "-"; };
    const std::optional<double> time = time_ratio_of(tuning, trial);
    rows.push_back({std::string(name_of(trial.stage)), describe(tuning.candidates[trial.candidate]),
                    length_text(tuning.unit, trial.length),
                    size(trial.failure.empty() ? later_resident_bytes(trial) : std::nullopt),
                    size(trial.peak_resident_bytes), time ? fmt::format("{:.2f}", *time) : "-",
                    trial.failure.empty() ? "" : "dropped: it " + trial.failure});
  }
  return page_parts::sheet_view(rows, "llrrrrl", "");
}

Object answer_view(const Answer& answer) {
  List changes;
  for (const auto& [title, proof] : changes_in(answer)) {
    List lines;
    for (const PasteLine& line : lines_to_paste(answer.tuning, proof->own.candidate, answer.workload))
      lines.emplace_back(Object{{"place", text(line.place)}, {"line", text(line.text)}});
    changes.emplace_back(Object{{"title", text(title)}, {"lines", lines}});
  }
  Object view{{"name", text(answer.tuning.workload)},
              {"headline", text(headline_of(answer))},
              {"changes", changes},
              {"remarks", texts(remarks_on(answer))},
              {"plots", plots_of(answer)}};
  if (const wording::Table rows = before_and_after(answer); !rows.empty())
    view.insert({"figures", page_parts::sheet_view(rows, before_and_after_alignment, "", method_of(answer))});
  if (!answer.tuning.trials.empty()) view.insert({"trials", trials_view(answer.tuning)});
  return view;
}

}  // namespace

std::string render_html(const TuneResult& result) {
  List answers;
  for (const Answer& answer : result.answers) answers.emplace_back(answer_view(answer));
  const Verdict verdict = result.run.verdict;
  const bool has_change =
      std::ranges::find(result.answers, Outcome::change, &Answer::outcome) != result.answers.end();
  const char* heading = verdict == Verdict::fail           ? "not tuned"
                        : verdict == Verdict::inconclusive ? "inconclusive"
                        : has_change                       ? "tuned"
                                                           : "change nothing";
  const std::string summary = answers.size() == 1 ? headline_of(result.answers.front())
                                                  : format_count(answers.size(), "workload") + ".";
  return page_parts::render_page(page_files::tune_template,
                                 {{"command", "tune"},
                                  {"heading", heading},
                                  {"summary", text(summary)},
                                  {"has_several", answers.size() > 1},
                                  {"answers", answers}},
                                 result.run, false);
}

}  // namespace heapsoak::tune
