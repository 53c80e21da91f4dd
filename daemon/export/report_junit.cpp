#include <fmt/core.h>

#include "base/text.hpp"
#include "export/reports.hpp"
#include "export/wording.hpp"

namespace heapsoak {
namespace {

// Good for attributes and text alike.
std::string escape_xml(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    if (std::string_view("<>&\"'\n\t").find(letter) == std::string_view::npos) {
      escaped += letter;
    } else {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return escaped;
}

std::string test_case(const CellResult& cell) {
  std::vector<std::string> failures;
  std::vector<std::string> remarks = cell.notes;
  const Finding* first_failure = nullptr;
  for (const Finding& finding : cell.findings) {
    std::vector<std::string> lines = wording::follow_up(finding);
    lines.insert(lines.begin(), fmt::format("{}: {}", wording::label(finding), finding.message));
    std::ranges::move(wording::site_lines(finding), std::back_inserter(lines));
    if (!finding.last_output.empty()) lines.push_back(finding.last_output);
    (finding.allowed ? remarks : failures).push_back(join(lines, "\n"));
    if (!finding.allowed && first_failure == nullptr) first_failure = &finding;
  }
  std::string xml = fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">\n",
                                escape_xml(cell.record.workload.name), escape_xml(cell.record.allocator.name),
                                to_seconds(Duration(cell.record.process.state.latest.running_ns)));
  if (first_failure != nullptr) {
    xml +=
        fmt::format("      <failure type=\"{}\" message=\"{}\">{}</failure>\n", name_of(first_failure->kind),
                    escape_xml(first_failure->message), escape_xml(join(failures, "\n\n")));
  } else if (cell.verdict == Verdict::inconclusive) {
    xml += fmt::format("      <skipped message=\"inconclusive: {}\"/>\n", escape_xml(join(cell.doubts, " ")));
  }
  if (!remarks.empty())
    xml += fmt::format("      <system-out>{}</system-out>\n", escape_xml(join(remarks, "\n")));
  return xml + "    </testcase>\n";
}

}  // namespace

std::string render_junit(const RunResult& result) {
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(result.cells, verdict, &CellResult::verdict);
  };
  const std::string totals =
      fmt::format(R"(name="heapsoak" tests="{}" failures="{}" errors="{}" time="{:.3f}")",
                  result.cells.size() + result.doubts.size(), count(Verdict::fail), result.doubts.size(),
                  to_seconds(result.record.elapsed));
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0} skipped=\"{1}\" "
      "timestamp=\"{2}\" hostname=\"{3}\">\n",
      totals, count(Verdict::inconclusive), escape_xml(result.record.started_at),
      escape_xml(result.record.machine.hostname));
  // A missing shard has no cell to show it.
  for (const std::string& doubt : result.doubts) {
    xml +=
        fmt::format("    <testcase classname=\"heapsoak\" name=\"{0}\"><error message=\"{0}\"/></testcase>\n",
                    escape_xml(doubt));
  }
  for (const CellResult& cell : result.cells) xml += test_case(cell);
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace heapsoak
