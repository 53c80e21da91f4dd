#include "analysis/isolated.hpp"

#include "analysis/judge.hpp"
#include "analysis/tune/evidence.hpp"

namespace heapsoak::isolate {

bool is_followed(const Finding& finding) {
  return !finding.allowed && (tune::is_leak(finding) || finding.kind == FindingKind::growth);
}

std::vector<Measurement> slow_rises_of(const CellResult& cell) {
  std::vector<Measurement> rises;
  if (std::ranges::any_of(cell.findings, is_followed)) return rises;
  for (const Decision& each : cell.decisions) {
    const Part part = each.measurement.part;
    const bool is_exact = part == Part::live || part == Part::runtime_heap || part >= Part::descriptors;
    // A runtime's heap is read seldom, and unevenly.
    const bool is_uneven_rise = part == Part::runtime_heap && each.measurement.threshold &&
                                each.measurement.measured >= *each.measurement.threshold / 2;
    if ((each.rule->name == "slow_rise" || is_uneven_rise) &&
        each.outcome == heapsoak::Outcome::inconclusive && is_exact)
      rises.push_back(each.measurement);
  }
  return rises;
}

IsolateResult judge_isolations(const RunRecord& run, const Isolations& isolations) {
  const auto later_runs_of = [&](const CellRecord& cell) {
    const auto own = std::ranges::find(isolations, cell.workload.name, &Isolation::workload);
    return LaterRuns{.isolation = own != isolations.end() ? &*own : nullptr};
  };
  return {judge_run(run, later_runs_of), isolations};
}

}  // namespace heapsoak::isolate
