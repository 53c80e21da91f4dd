#include "jobs/baselines.hpp"

#include "analysis/gate/profile.hpp"
#include "analysis/measures.hpp"
#include "base/error.hpp"
#include "store/run_history.hpp"
#include "store/run_reader.hpp"
#include "store/timing_store.hpp"

namespace heapsoak {
namespace {

constexpr std::size_t most_charted_nights = 60;

// Reads each stored run once.
class References {
 public:
  const RunRecord& run_in(const fs::path& folder) {
    if (!runs_.contains(folder)) runs_.emplace(folder, read_run(folder));
    return runs_.at(folder);
  }

  std::optional<gate::Reference> find(const fs::path& folder, const gate::CellGate& wanted) {
    const RunRecord& run = run_in(folder);
    for (const CellRecord& cell : cells_of(run)) {
      if (cell.workload.name != wanted.workload || cell.allocator.name != wanted.allocator) continue;
      if (!gate::has_figures(cell)) break;
      return gate::Reference{.run = folder,
                             .started_at = run.started_at,
                             .host = run.machine,
                             .profile = gate::profile_of(cell, measure(cell)),
                             .commit = run.commit};
    }
    return std::nullopt;
  }

 private:
  std::map<fs::path, RunRecord> runs_;
};

gate::Gate gate_with_cells_of(const Plan& plan) {
  gate::Gate gate{.has_baseline = true};
  for (const WorkloadPlan& workload : plan.workloads) {
    for (const AllocatorPlan& allocator : plan.allocators_of(workload))
      gate.cells.push_back({workload.name, allocator.name});
  }
  return gate;
}

void note_differences(const RunRecord& old, const Plan& plan, gate::Gate& gate) {
  for (const CellRecord& cell : cells_of(old)) {
    const bool is_in_other_shard =
        plan.shard && std::ranges::count(plan.shard->workloads, cell.workload.name) >
                          std::ranges::count(plan.workloads, cell.workload.name, &WorkloadPlan::name);
    if (plan.is_selection || is_in_other_shard ||
        gate::find_cell(gate.cells, cell.workload.name, cell.allocator.name) != nullptr)
      continue;
    gate.notes.push_back(fmt::format("{} on {} has been removed since the baseline.", cell.workload.name,
                                     cell.allocator.name));
  }
}

gate::Gate gate_from_history(const fs::path& folder, const Plan& plan, bool needs_baseline,
                             const fs::path& resumed) {
  const gate::RunHistory history(folder, resumed);
  if (history.baselines().empty() && !history.problems().empty())
    fail("--history: {}", history.problems().back());
  if (history.baselines().empty() && needs_baseline)
    fail("--require-baseline: {} holds no run that passed or was accepted", folder.string());
  gate::Gate gate = history.baselines().empty()
                        ? gate::Gate{.notes = {"The history has no baseline yet, so nothing is compared."}}
                        : gate_with_cells_of(plan);
  for (const std::string& problem : history.problems())
    gate.notes.push_back("A run of the history is left out: " + problem);
  References references;
  for (gate::CellGate& cell : gate.cells) {
    const gate::RunHistory::Line line = history.line_of(cell.workload, cell.allocator);
    for (const auto* entry : {line.latest, line.anchor != line.latest ? line.anchor : nullptr}) {
      if (entry == nullptr) continue;
      cell.references.push_back(references.find(entry->folder, cell).value());
      cell.references.back().is_anchor = entry != line.latest;
      cell.references.back().nightly_wander = line.nightly_wander;
      cell.references.back().busiest_night = line.busiest_night;
    }
  }
  // On a first night, all that a shard may find is the runs of other shards.
  const auto is_new = [](const gate::CellGate& cell) { return cell.references.empty(); };
  if (gate.has_baseline && plan.shard && std::ranges::all_of(gate.cells, is_new)) {
    gate.has_baseline = false;
    for (const WorkloadPlan& workload : plan.workloads)
      gate.notes.push_back(fmt::format("{} has no baseline yet.", workload.name));
  }
  if (gate.has_baseline) note_differences(references.run_in(history.baselines().front()->folder), plan, gate);
  const std::size_t wanted = most_charted_nights * (plan.shard ? plan.shard->count : 1);
  for (const gate::RunHistory::Entry& entry :
       std::span(history.entries()).last(std::min(wanted, history.entries().size()))) {
    if (!entry.night) continue;
    gate::Night night = *entry.night;
    std::erase_if(night.cells, [&](const gate::NightPoint& point) {
      return std::ranges::count(plan.workloads, point.workload, &WorkloadPlan::name) == 0;
    });
    for (gate::NightPoint& point : night.cells) point.terms.clear();
    if (!night.cells.empty()) gate.nights.push_back(std::move(night));
  }
  return gate;
}

}  // namespace

fs::path run_folder_of(const std::string& path) {
  fs::path folder = path;
  if (folder.filename() == "run.db") folder = folder.has_parent_path() ? folder.parent_path() : ".";
  return folder;
}

gate::Gate gate_against(const fs::path& folder, const Plan& plan) {
  if (gate::RunHistory::is_history(folder))
    fail("{0} is a history; name one of its runs, or compare with all of it by --history {0} --no-store",
         folder.string());
  References references;
  // `latest` will soon be another run.
  const fs::path run = fs::is_symlink(folder) && holds_run(folder) ? fs::canonical(folder) : folder;
  require_soak_with_an_end(references.run_in(run), run);
  gate::Gate gate = gate_with_cells_of(plan);
  for (gate::CellGate& cell : gate.cells) {
    if (auto reference = references.find(run, cell)) cell.references.push_back(std::move(*reference));
  }
  note_differences(references.run_in(run), plan, gate);
  return gate;
}

void require_soak_with_an_end(const RunRecord& run, const fs::path& folder) {
  if (run.plan->serving || compare::read_timings(folder))
    fail("{} is not from `run` or `exec`, and cannot be compared", folder.string());
}

gate::Gate choose_baselines(const BaselineRequest& request, const Plan& plan, const fs::path& resumed) {
  if (!plan.checks.regression) return {};
  if (request.run) return gate_against(run_folder_of(*request.run), plan);
  return gate_from_history(request.history.value(), plan, request.is_required, resumed);
}

}  // namespace heapsoak
