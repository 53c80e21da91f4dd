#include "jobs/bisect/failed_night.hpp"

#include "analysis/bisect/reading.hpp"
#include "analysis/judge.hpp"
#include "base/error.hpp"
#include "store/run_history.hpp"
#include "store/run_reader.hpp"

namespace heapsoak::bisect {
namespace {

void take_findings(const CellResult& cell, FailedNight& night) {
  for (const Finding& finding : cell.findings) {
    const std::optional<Fault> fault = fault_behind(finding, cell);
    if (!fault) continue;
    night.faults.push_back(*fault);
    night.commit = cell.record.run.commit;
    if (finding.sites && !finding.sites->empty()) {
      if (const SiteKey key = key_of(finding.sites->front().frames); !key.empty())
        night.functions.push_back(key.front());
    }
    // A rise that has crept up is against the oldest baseline, which comes last.
    for (const gate::Reference& reference : gate::references_of(cell.record)) {
      if (reference.is_anchor ? reference.run == finding.baseline_run : !night.baseline)
        night.baseline = reference.commit;
    }
  }
}

}  // namespace

FailedNight FailedNight::of(const fs::path& history, const std::vector<std::string>& workloads) {
  if (!gate::RunHistory::is_history(history))
    fail("--history: {} is not a history, as `run --history` makes", history.string());
  const gate::RunHistory runs(history);
  FailedNight night;
  // Each shard has a run of its own.
  std::set<std::string> unseen(workloads.begin(), workloads.end());
  for (std::size_t left = runs.entries().size(); left > 0; --left) {
    const auto& entry = runs.entries()[left - 1];
    if (!entry.night) continue;
    std::set<std::string> latest;
    for (const gate::NightPoint& point : entry.night->cells) latest.insert(unseen.extract(point.workload));
    if (latest.empty() || entry.is_accepted || entry.night->verdict != name_of(Verdict::fail)) continue;
    const RunRecord run = read_run(entry.folder);
    for (const CellResult& cell : judge_run(run).cells) {
      if (latest.contains(cell.record.workload.name)) take_findings(cell, night);
    }
  }
  if (!night.baseline && !runs.baselines().empty())
    night.baseline = read_run(runs.baselines().front()->folder).commit;
  return night;
}

std::vector<std::string> FailedNight::allocators_of(const std::string& workload) const {
  const auto first = std::ranges::find(faults, workload, &Fault::workload);
  return first != faults.end() ? std::vector{first->allocator} : std::vector<std::string>();
}

bool FailedNight::allows(const Fault& fault) const {
  return faults.empty() || std::ranges::any_of(faults, [&](const Fault& each) {
           return each.workload == fault.workload && each.kind == fault.kind && each.part == fault.part &&
                  (each.measure == fault.measure || (each.is_of_time() && fault.is_of_time()));
         });
}

bool FailedNight::may_be_regression() const {
  return faults.empty() || std::ranges::count(faults, FindingKind::regression, &Fault::kind) > 0;
}

bool FailedNight::names(const Strand& strand) const {
  return !strand.keys.empty() && std::ranges::count(functions, strand.keys.front().front()) > 0;
}

}  // namespace heapsoak::bisect
