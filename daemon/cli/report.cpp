#include "analysis/judge.hpp"
#include "cli/compare_job.hpp"
#include "cli/run_folder.hpp"
#include "cli/soak_job.hpp"
#include "store/compare_store.hpp"
#include "store/run_reader.hpp"

namespace heapsoak::cli {
namespace {

ExitStatus report(const Arguments& arguments) {
  if (arguments.all("DIR").size() > 1) fail("this version cannot merge several runs; give one folder");
  fs::path folder = *arguments.text("DIR");
  if (folder.filename() == "run.db") folder = folder.has_parent_path() ? folder.parent_path() : ".";
  const RunRecord run = read_run(folder);
  const fs::path out = arguments.text("--out").value_or(folder);
  make_folder(out);
  if (const std::optional<compare::Trials> trials = compare::read_trials(folder))
    return deliver(compare::judge_comparison(run, *trials), out);
  return deliver(judge_run(run), out);
}

}  // namespace

Command report_command() {
  return {"report",
          "Rebuild the reports of a stored run from its run.db",
          {{"DIR", "", "The run's folder", true, true},
           {"--out", "DIR", "Write the reports here, not into the run's folder"}},
          "Exit status: as the run's verdict, 0 pass, 1 fail, 3 inconclusive; or 2 if it cannot be read.",
          report};
}

}  // namespace heapsoak::cli
