#include "analysis/gate/profile.hpp"
#include "base/text.hpp"
#include "base/timestamp.hpp"
#include "export/metric_families.hpp"
#include "export/metrics.hpp"

namespace heapsoak {

std::string render_night_metrics(const RunResult& result) {
  const RunRecord& run = result.record;
  Families families;
  // Not the time of the push, so that an old run that is pushed again hides no missing night.
  if (const std::optional<double> started = parse_timestamp(run.started_at)) {
    families.gauge("heapsoak_night_end_timestamp_seconds", "When the run ended.",
                   *started + to_seconds(run.elapsed));
  }
  families.one_of("heapsoak_night_verdict", "1 for the run's verdict.", "verdict", verdict_names,
                  result.verdict);
  for (const CellResult& cell : result.cells) {
    const Measures& measures = cell.measures;
    families.label_with({{"workload", cell.record.workload.name}, {"allocator", cell.record.allocator.name}});
    families.one_of("heapsoak_night_cell_verdict", "1 for the cell's verdict.", "verdict", verdict_names,
                    cell.verdict);
    add_findings(families, cell);
    const auto regression = std::ranges::find(cell.findings, FindingKind::regression, &Finding::kind);
    if (const auto range = gate::commits_since_baseline(
            cell.record, regression != cell.findings.end() ? *regression : Finding{}))
      families.gauge("heapsoak_night_commits_info", "1, with the range of commits since its baseline.", 1,
                     {{"range", range->text()}});
    families.gauge("heapsoak_night_allocations_per_call", "The mean over all calls.",
                   measures.allocations_per_call);
    families.gauge("heapsoak_night_resident_bytes", "The resident size at the end.",
                   cell.record.process.state.latest.resident_bytes.number());
    families.gauge("heapsoak_night_peak_resident_bytes", "The highest resident size.",
                   measures.totals.peak_resident_bytes.number());
    for (const auto& [name, value] : {std::pair{"p50", measures.latency.p50}, {"p99", measures.latency.p99}})
      families.gauge("heapsoak_night_call_seconds", "Call time after warm-up.", value, {{"statistic", name}});
    families.gauge("heapsoak_night_time_ratio",
                   "This build's time over that of the baseline's, run beside it.",
                   cell.baseline ? cell.baseline->time_ratio : std::nullopt);
  }
  return join(families.take_pieces(), "");
}

}  // namespace heapsoak
