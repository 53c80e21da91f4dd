#include "jobs/gate.hpp"

#include "analysis/gate/regressions.hpp"
#include "analysis/judge.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "experiments/gate/reruns.hpp"
#include "store/night_store.hpp"

namespace heapsoak {
namespace {

bool has_failed_end(const CellRecord& cell) {
  return cell.process.state.end && cell.process.state.end->is_failure();
}

// Code that is the same as the latest baseline's has passed already.
void time_changed_builds(gate::RerunContext& context, RunRecord& run, bool may_rerun) {
  bool has_told = false;
  for (const CellRecord& record : cells_of(run)) {
    gate::CellGate* own = gate::find_cell(run.gate->cells, record.workload.name, record.allocator.name);
    const CellResult cell = judge_cell(record, nullptr);
    if (own == nullptr || has_failed_end(record) || !record.workload.traits.may_be_rerun) continue;
    const gate::Profile now = gate::profile_of(record, cell.measures);
    for (gate::Reference& reference : own->references) {
      const gate::Profile& latest = own->references.front().profile;
      if (gate::changes_between(reference.profile, now).same_build) break;
      if (reference.is_anchor && gate::changes_between(reference.profile, latest).same_build) break;
      if (!may_rerun) break;
      if (!std::exchange(has_told, true))
        log::info("Timing the builds that have changed against those of the baseline");
      gate::time_against(context, cell, reference);
      if (reference.rerun && reference.rerun->is_confirmed) break;
    }
  }
}

void recount_where_needed(gate::RerunContext& context, RunRecord& run) {
  for (const CellRecord& record : cells_of(run)) {
    gate::CellGate* own = gate::find_cell(run.gate->cells, record.workload.name, record.allocator.name);
    if (own == nullptr || own->references.empty()) continue;
    const CellResult cell = judge_cell(record, nullptr);
    if (has_failed_end(record)) continue;
    for (gate::Reference& reference : own->references) gate::recount_for(context, cell, reference);
  }
}

// The one that a regression names, or else the latest. Null if counts do not compare.
const gate::Reference* reference_for_sites(const CellResult& cell) {
  if (!cell.baseline || !cell.baseline->allocations_per_call) return nullptr;
  const auto& references =
      gate::find_cell(cell.record.run.gate->cells, cell.record.workload.name, cell.record.allocator.name)
          ->references;
  for (const Finding& finding : cell.findings) {
    if (finding.kind == FindingKind::regression && gate::is_about_counts(finding))
      return &*std::ranges::find(references, finding.baseline_run, &gate::Reference::run);
  }
  return &references.front();
}

void explain_counts(gate::RerunContext& context, RunRecord& run) {
  for (const CellRecord& record : cells_of(run)) {
    const auto counts_are_high = [](const CellResult& cell) {
      return std::ranges::any_of(cell.findings, gate::is_about_counts);
    };
    const CellResult cell = judge_cell(record, nullptr);
    if (run.gate->recounts.contains(record.workload.name) || !counts_are_high(cell)) continue;
    gate::Recount& recount = run.gate->recounts[record.workload.name];
    if (cell.has(FindingKind::regression)) gate::measure_spread(context, cell, recount);
    for (const Finding& finding : judge_cell(record, nullptr).findings) {
      const bool of_live = finding.is_about_live_blocks();
      auto& sites = of_live ? recount.live_sites : recount.sites;
      if (!gate::is_about_counts(finding) || sites) continue;
      sites = gate::find_count_sites(context, cell, reference_for_sites(cell),
                                     of_live ? gate::SitesOf::live_blocks : gate::SitesOf::allocations);
    }
  }
}

}  // namespace

void run_gate(JobOutcome& soaked, gate::Gate gate, const Job& job, bool reruns_for_time) {
  RunRecord& stored = soaked.run;
  stored.gate = std::move(gate);
  try {
    experiments::Runner runner(job.launcher, job.prepared, job.requests, soaked.folder);
    gate::RerunContext context{runner};
    recount_where_needed(context, stored);
    time_changed_builds(context, stored, reruns_for_time);
    explain_counts(context, stored);
  } catch (const experiments::Interruption&) {
    stored.gate.reset();
    return;
  }
  try {
    gate::write_night(soaked.folder, *stored.gate, gate::night_of(judge_run(stored)));
  } catch (const Error& error) {
    stored.warnings.push_back(
        fmt::format("The verdict could not be stored, so this run is no baseline: {}", error.what()));
  }
}

}  // namespace heapsoak
