#include <fmt/core.h>

#include <pugixml.hpp>
#include <sstream>

#include "base/text.hpp"
#include "export/findings/next_steps.hpp"
#include "export/findings/sections.hpp"
#include "export/findings/sentences.hpp"
#include "export/reports.hpp"
#include "export/wording.hpp"

namespace heapsoak {
namespace {

using Attributes = std::vector<std::pair<const char*, std::string>>;

pugi::xml_node add_element(pugi::xml_node parent, const char* name, const Attributes& attributes,
                           const std::string& text = "") {
  pugi::xml_node element = parent.append_child(name);
  for (const auto& [key, value] : attributes) element.append_attribute(key) = printable(value).c_str();
  if (!text.empty()) element.text() = printable(text).c_str();
  return element;
}

std::string seconds_in(Duration time) { return fmt::format("{:.3f}", to_seconds(time)); }

void add_test_case(pugi::xml_node suite, const CellResult& cell, const std::string& answer) {
  std::vector<std::string> failures;
  if (!answer.empty()) failures.push_back(answer);
  std::vector<std::string> remarks = wording::with_steps(cell.notes, cell.next_steps, cell);
  const Finding* first_failure = nullptr;
  for (const Finding& finding : cell.findings) {
    (finding.allowed ? remarks : failures)
        .push_back(fmt::format("{}: {}", wording::label(finding),
                               trim(doc::as_text(doc::account_of(finding, cell), 0))));
    if (!finding.allowed && first_failure == nullptr) first_failure = &finding;
  }
  const pugi::xml_node test =
      add_element(suite, "testcase",
                  {{"classname", cell.record.workload.name},
                   {"name", cell.record.allocator.name},
                   {"time", seconds_in(Duration(cell.record.process.state.latest.running_ns))}});
  if (first_failure != nullptr) {
    add_element(test, "failure",
                {{"type", std::string(name_of(first_failure->kind))},
                 {"message", answer.empty() ? wording::message_of(*first_failure) : answer}},
                join(failures, "\n\n"));
  } else if (cell.verdict == Verdict::inconclusive) {
    add_element(test, "skipped", {{"message", "inconclusive: " + join(cell.inconclusive_because(), " ")}});
  } else if (cell.verdict == Verdict::skipped) {
    add_element(test, "skipped", {{"message", join(cell.notes, " ")}});
  }
  if (!remarks.empty()) add_element(test, "system-out", {}, join(remarks, "\n"));
}

}  // namespace

std::string render_junit(const RunResult& result, const std::string& answer) {
  const auto count = [&](auto... verdicts) {
    return std::to_string((std::ranges::count(result.cells, verdicts, &CellResult::verdict) + ...));
  };
  Attributes totals{{"name", "heapsoak"},
                    {"tests", std::to_string(result.cells.size() + result.doubts.size())},
                    {"failures", count(Verdict::fail)},
                    {"errors", std::to_string(result.doubts.size())},
                    {"time", seconds_in(result.record.elapsed)}};
  pugi::xml_document document;
  pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  declaration.append_attribute("version") = "1.0";
  declaration.append_attribute("encoding") = "UTF-8";
  const pugi::xml_node all = add_element(document, "testsuites", totals);
  totals.insert(totals.end(), {{"skipped", count(Verdict::inconclusive, Verdict::skipped)},
                               {"timestamp", result.record.started_at},
                               {"hostname", result.record.machine.hostname}});
  const pugi::xml_node suite = add_element(all, "testsuite", totals);
  // A missing shard has no cell to show it.
  for (const std::string& doubt : result.doubts)
    add_element(add_element(suite, "testcase", {{"classname", "heapsoak"}, {"name", doubt}}), "error",
                {{"message", doubt}});
  for (const CellResult& cell : result.cells) add_test_case(suite, cell, answer);
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace heapsoak
