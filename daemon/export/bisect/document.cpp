#include <fmt/format.h>

#include "base/text.hpp"
#include "export/bisect/wording.hpp"
#include "export/findings/sections.hpp"
#include "export/json_values.hpp"
#include "export/reports.hpp"
#include "export/wording.hpp"

namespace heapsoak::bisect {
namespace {

bool has_measure(const Bisection& bisection) {
  return bisection.fault && (bisection.fault->is_growth() || bisection.fault->is_excess());
}

doc::Section section_of(const Culprit& culprit, const std::vector<Culprit>& all, const Bisection& bisection) {
  doc::Blocks blocks;
  const std::string id = short_id(culprit.commits.front());
  if (all.size() > 1)
    blocks.emplace_back(doc::Sentence{fmt::format(
        "{}. {} \"{}\"{}", &culprit - all.data() + 1, id, wording::name(culprit.subject),
        culprit.commits.size() > 1 ? fmt::format(", or one of the {} before it that cannot be judged",
                                                 format_count(culprit.commits.size() - 1, "commit"))
                                   : "")});
  blocks.emplace_back(doc::Sentence{account_of(culprit, bisection)});
  if (!culprit.frames.empty())
    blocks.emplace_back(
        doc::Stack{fmt::format("The site, as of {}.", id), culprit.frames, culprit.frames.size() <= 8});
  if (!culprit.diff.empty())
    blocks.emplace_back(doc::Verbatim{
        culprit.diff_touches_site ? "What changes in the functions of that stack"
        : culprit.frames.empty()  ? "What changes"
                                  : "No function of that stack changes, so look for what no longer lets go",
        culprit.diff});
  return {.blocks = blocks};
}

doc::Chart plot_of(const Bisection& bisection) {
  using json_values::Json;
  constexpr std::array scales{"bytes", "number", "percent", "seconds"};
  const ShownUnit unit = unit_of(*bisection.fault);
  Json plot{
      {"title", fault_name(bisection, bisection.culprits.empty() ? 0 : bisection.culprits.front().strand)},
      {"subtitle", fmt::format("{}{}, by commit",
                               bisection.fault->is_growth()   ? "growth"
                               : bisection.fault->is_excess() ? "over the good end"
                                                              : "1 where it shows",
                               unit.suffix)},
      {"scale", scales.at(static_cast<std::size_t>(unit.scale))},
      {"commits", bisection.commits},
      {"steps", Json::array()},
      {"marks", Json::array()}};
  for (const Step& step : bisection.steps) {
    plot["steps"].push_back(
        {{"position", step.position},
         {"name", printable(fmt::format("{} {}", short_id(step.commit), step.subject))},
         {"answer", name_of(step.answer)},
         {"value",
          step.level && step.answer != Answer::untestable ? Json(step.level->value * unit.factor) : Json()}});
  }
  for (const Culprit& culprit : distinct_culprits(bisection)) {
    const Step& step = *std::ranges::find(bisection.steps, culprit.commits.front(), &Step::commit);
    plot["marks"].push_back({{"x", step.position}, {"label", short_id(step.commit)}});
  }
  return {"commits", "", "commits", plot.dump(-1, ' ', false, Json::error_handler_t::replace)};
}

doc::Sheet sheet_of_steps(const Bisection& bisection) {
  doc::Sheet sheet{{{"commit", "answer", "measure", "time", "subject", "why not"}}, "llrrll"};
  for (const Step& step : bisection.steps) {
    const bool is_measured = has_measure(bisection) && step.level && step.answer != Answer::untestable;
    const ShownUnit unit = is_measured ? unit_of(*bisection.fault) : ShownUnit{};
    if (step.answer == Answer::bad) sheet.failed.insert(sheet.rows.size());
    sheet.rows.push_back({short_id(step.commit), std::string(name_of(step.answer)),
                          is_measured ? unit.text(step.level->value) + std::string(unit.suffix) : "-",
                          format_seconds(step.seconds), wording::name(step.subject),
                          step.answer == Answer::untestable ? wording::name(step.trouble) : "-"});
  }
  return sheet;
}

std::vector<std::string> why_hidden(const Bisection& bisection) {
  std::vector<std::string> lines;
  for (const std::string& commit :
       bisection.outcome == Outcome::range ? bisection.candidates : std::vector<std::string>()) {
    const auto last = std::find_if(bisection.steps.rbegin(), bisection.steps.rend(),
                                   [&](const Step& each) { return each.commit == commit; });
    if (last != bisection.steps.rend() && commit != bisection.candidates.front() && lines.size() < 8)
      lines.push_back(fmt::format("{} \"{}\": {}", short_id(commit), wording::name(last->subject),
                                  last->trouble.empty() ? "its soaks could not tell" : last->trouble));
  }
  return lines;
}

}  // namespace
}  // namespace heapsoak::bisect

heapsoak::doc::Document heapsoak::document_of(const bisect::BisectResult& result) {
  using namespace bisect;
  const Bisection& bisection = result.bisection;
  doc::Document document = doc::begin_document(result.run);
  const bool is_found = bisection.outcome == bisect::Outcome::found;
  document.heading = is_found ? "found"
                     : bisection.outcome >= bisect::Outcome::not_bad
                         ? "wrong ends"
                         : format_count(bisection.candidates.size(), "commit") + " left";
  document.tone = name_of(is_found ? Verdict::fail : Verdict::inconclusive);
  document.answer = headline_of(bisection);
  document.summary = fmt::format("{} in {}..{}; {} and {} in {}.", format_count(bisection.commits, "commit"),
                                 short_id(bisection.good), short_id(bisection.bad),
                                 format_count(bisection.steps.size(), "step"),
                                 format_count(bisection.builds, "build"), format_seconds(bisection.seconds));
  document.verdict_line =
      fmt::format("{} ({})", is_found ? "first bad commit " + bisection.candidates.front() : document.heading,
                  document.summary.substr(0, document.summary.size() - 1));
  doc::Blocks answer;
  if (const std::vector<std::string> lines = why_hidden(bisection); !lines.empty())
    answer.emplace_back(doc::Items{lines});
  const std::vector<Culprit> culprits = distinct_culprits(bisection);
  for (const Culprit& culprit : culprits) answer.emplace_back(section_of(culprit, culprits, bisection));
  if (bisection.fault) answer.emplace_back(plot_of(bisection));
  answer.emplace_back(doc::Items{remarks_on(bisection)});
  document.blocks.emplace_back(doc::Section{.form = doc::Form::chapter,
                                            .title = result.run.record.plan->workloads.front().name,
                                            .remark = document.answer,
                                            .id = "answer",
                                            .blocks = answer});
  document.blocks.emplace_back(
      doc::Section{.title = "Steps", .id = "steps", .blocks = {sheet_of_steps(bisection)}}, doc::files);
  // The soak is the bad end's. Beside an answer, a terminal needs none of it.
  const std::size_t own_blocks = document.blocks.size();
  doc::add_findings(result.run, document);
  doc::add_notes(result.run, document);
  document.headlines = {doc::Sentence{document.answer, false, "answer"}};
  for (doc::Block& block :
       std::span(document.blocks).subspan(bisection.fault ? own_blocks : document.blocks.size()))
    block.media = doc::files;
  return document;
}
