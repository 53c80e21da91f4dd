#include "jobs/diff.hpp"

#include "analysis/gate/profile.hpp"
#include "jobs/baselines.hpp"
#include "store/run_reader.hpp"

namespace heapsoak {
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
        reference.not_recounted_because = earlier.not_recounted_because;
        if (stored->recounts.contains(workload)) gate.recounts[workload] = stored->recounts.at(workload);
      }
    }
  }
}

}  // namespace

RunRecord diff_runs(const std::string& older, const std::string& newer) {
  const fs::path folder = run_folder_of(newer);
  RunRecord run = read_run(folder);
  require_soak_with_an_end(run, folder);
  Plan plan = *run.plan;
  gate::Gate gate = gate_against(run_folder_of(older), plan);
  take_reruns(run.gate, run, gate);
  run.gate = std::move(gate);
  plan.checks = {.budget = false, .trend = false, .regression = true};
  plan.shard.reset();
  run.plan = std::move(plan);
  return run;
}

}  // namespace heapsoak
