#include <fmt/format.h>

#include "base/text.hpp"
#include "export/findings/sections.hpp"
#include "export/isolate/wording.hpp"
#include "export/reports.hpp"

namespace heapsoak::isolate {
namespace {

// The causes take the place of the soak's sampled sites and its advice.
RunResult beside_causes(RunResult run, const Isolations& isolations) {
  for (CellResult& cell : run.cells) {
    const auto own = std::ranges::find(isolations, cell.record.workload.name, &Isolation::workload);
    for (Finding& finding : cell.findings) {
      std::erase(finding.next_steps, NextStep::isolate);
      if (own == isolations.end() || own->outcome != Outcome::isolated || own->causes.front().frames.empty())
        continue;
      finding.next_steps.clear();
      finding.sites.reset();
      finding.advice.clear();
    }
  }
  return run;
}

doc::Verbatim command_of(const Cause& cause, const Isolation& isolation) {
  std::string command;
  for (const std::string& name : cause.credentials) command += name + "=... ";
  return {
      cause.has_unread_bytes
          ? "Its reproducer is in the run's folder, and only you may read it. It has recorded bytes of a protocol that "
            "heapsoak does not read: a password from a file or a script, or a hash of one, may still be in them, so look before you share it"
          : "Its reproducer is in the run's folder",
      fmt::format("{}./{}{}", command, cause.reproducer,
                  isolation.step_kind == StepKind::input ? "" : " PORT"),
      true};
}

doc::Section chapter_of(const Isolation& isolation) {
  doc::Blocks blocks;
  for (std::size_t number = 0; const Cause& cause : isolation.causes) {
    doc::Blocks own{doc::Sentence{fmt::format("{}. {}", ++number, steps_of(cause))},
                    doc::Sentence{join(account_of(cause, isolation), " ")}};
    if (!cause.frames.empty()) {
      own.emplace_back(
          doc::Stack{cause.held_by.empty()
                         ? "The site of what it keeps."
                         : fmt::format("The site of what it keeps. That is held by {}.", cause.held_by),
                     cause.frames, number == 1 && cause.frames.size() <= 8});
    }
    if (!cause.reproducer.empty()) own.emplace_back(command_of(cause, isolation));
    blocks.emplace_back(doc::Section{.blocks = own});
  }
  blocks.emplace_back(doc::Items{remarks_on(isolation)});
  return {.form = doc::Form::chapter,
          .title = isolation.workload,
          .remark = headline_of(isolation),
          .blocks = blocks};
}

}  // namespace
}  // namespace heapsoak::isolate

heapsoak::doc::Document heapsoak::document_of(const isolate::IsolateResult& result) {
  doc::Document document = doc::begin_document(result.run);
  for (const isolate::Isolation& each : result.isolations)
    document.blocks.emplace_back(isolate::chapter_of(each));
  if (result.isolations.size() == 1) document.summary = isolate::headline_of(result.isolations.front());
  const RunResult run = isolate::beside_causes(result.run, result.isolations);
  doc::add_findings(run, document);
  doc::add_notes(run, document);
  return document;
}
