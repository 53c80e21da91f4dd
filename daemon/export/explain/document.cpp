#include "export/explain/wording.hpp"
#include "export/findings/next_steps.hpp"
#include "export/findings/sections.hpp"
#include "export/reports.hpp"
#include "export/wording.hpp"

namespace heapsoak::explain {
namespace {

// The explanations take the place of the first soak's sampled sites and its advice.
RunResult without_guesses(RunResult run) {
  for (CellResult& cell : run.cells) {
    cell.notes.clear();
    cell.next_steps.clear();
    for (Finding& finding : cell.findings) {
      if (finding.next_steps.empty() || finding.next_steps.front() >= NextStep::tune) continue;
      std::erase_if(finding.next_steps, [](NextStep each) { return each != NextStep::isolate; });
      finding.sites.reset();
      finding.advice.clear();
    }
  }
  return run;
}

doc::Section chapter_of(const Explanation& explanation, const CellResult* cell) {
  doc::Blocks blocks;
  add_suspects(explanation, blocks);
  doc::Heaps heaps{explanation.pictures};
  for (const std::vector<std::string>& frames : explanation.pictured_sites)
    heaps.sites.push_back(label_of(frames, explanation.pictured_sites));
  if (!heaps.pictures.empty())
    blocks.emplace_back(doc::Section{.title = "The heap's resident pages", .blocks = {heaps}}, doc::page);
  blocks.emplace_back(doc::Items{remarks_on(explanation)});
  if (cell != nullptr && !(explanation.pins.empty() && explanation.holes.empty()))
    blocks.emplace_back(wording::next_step(NextStep::tune, *cell));
  return {.form = doc::Form::chapter,
          .title = explanation.workload + " on " + explanation.allocator,
          .remark = headline_of(explanation, cell),
          .blocks = blocks};
}

}  // namespace
}  // namespace heapsoak::explain

heapsoak::doc::Document heapsoak::document_of(const explain::ExplainResult& result) {
  doc::Document document = doc::begin_document(result.run);
  for (const explain::Explanation& each : result.explanations) {
    document.blocks.emplace_back(explain::chapter_of(each, result.cell_of(each)));
    if (result.explanations.size() == 1) document.summary = explain::headline_of(each, result.cell_of(each));
    // A pin fails nothing, but is what the reader came for.
    if (result.run.verdict == Verdict::pass && std::ranges::any_of(each.pins, &explain::Pin::confirmed)) {
      document.heading = "pin confirmed";
      document.tone = "found";
    }
  }
  const RunResult run = explain::without_guesses(result.run);
  doc::add_findings(run, document);
  doc::add_notes(run, document);
  return document;
}
