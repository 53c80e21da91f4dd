#include "jobs/diff.hpp"
#include "analysis/judge.hpp"
#include "cli/command.hpp"
#include "cli/deliver.hpp"
#include "export/reports.hpp"
#include "jobs/run_folder.hpp"

namespace heapsoak::cli {
namespace {

ExitStatus diff(const Arguments& arguments) {
  const RunRecord run = diff_runs(*arguments.text("OLD"), *arguments.text("NEW"));
  const RunResult result = judge_run(run);
  if (const auto out = arguments.text("--out")) {
    make_folder(*out);
    write_reports(document_of(result), render_json(result), *out);
  }
  std::fputs((arguments.has("--json") ? render_json(result)
                                      : doc::as_text(document_of(result), doc::terminal_width()))
                 .c_str(),
             stdout);
  return status_of(result.verdict);
}

}  // namespace

Command diff_command() {
  return {"diff",
          "Compare two stored runs",
          {{"OLD", "", "The baseline's folder", true},
           {"NEW", "", "The folder of the run to judge", true},
           {"--json", "", "Print report.json in place of the text"},
           {"--out", "DIR", "Also write the reports here"}},
          "It runs nothing, so time fails only if NEW was run against OLD.\n"
          "Exit status: 0 no regression, 1 NEW is worse, 2 could not read, 3 nothing could be compared.",
          diff};
}

}  // namespace heapsoak::cli
