#include "analysis/gate/profile.hpp"
#include "analysis/judge.hpp"
#include "cli/baselines.hpp"
#include "cli/job_steps.hpp"
#include "cli/run_folder.hpp"
#include "export/reports.hpp"
#include "store/run_reader.hpp"

namespace heapsoak::cli {
namespace {

// If the new run was made against the old one, its reruns still hold.
void take_reruns(const std::optional<gate::Gate>& stored, const RunRecord& run, gate::Gate& gate) {
  for (const CellRecord& record : cells_of(run)) {
    const std::string& workload = record.workload.name;
    const gate::CellGate* then =
        stored ? gate::find_cell(stored->cells, workload, record.allocator.name) : nullptr;
    for (gate::Reference& reference :
         gate::find_cell(gate.cells, workload, record.allocator.name)->references) {
      reference.not_rerun_because =
          "the two builds did not run beside each other; `run --baseline` does that";
      for (const gate::Reference& earlier :
           then != nullptr ? then->references : std::vector<gate::Reference>()) {
        if (earlier.started_at != reference.started_at ||
            !gate::changes_between(earlier.profile, reference.profile).lines.empty())
          continue;
        reference.rerun = earlier.rerun;
        reference.old_recounts = earlier.old_recounts;
        reference.new_recounts = earlier.new_recounts;
        if (stored->recounts.contains(workload)) gate.recounts[workload] = stored->recounts.at(workload);
      }
    }
  }
}

ExitStatus diff(const Arguments& arguments) {
  const fs::path folder = run_folder_of(*arguments.text("NEW"));
  RunRecord run = read_run(folder);
  require_soak_with_an_end(run, folder);
  gate::Gate gate = gate_against(run_folder_of(*arguments.text("OLD")), run.plan);
  take_reruns(run.gate, run, gate);
  run.gate = std::move(gate);
  run.plan.checks = {.budget = false, .trend = false, .regression = true};
  run.plan.shard.reset();
  const RunResult result = judge_run(run);
  if (const auto out = arguments.text("--out")) {
    make_folder(*out);
    write_reports(result, *out);
  }
  std::fputs((arguments.has("--json") ? render_json(result) : render_text(result)).c_str(), stdout);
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
