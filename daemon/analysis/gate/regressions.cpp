#include "analysis/gate/regressions.hpp"

#include <fmt/core.h>

#include "analysis/gate/reference_judge.hpp"
#include "base/text.hpp"

namespace heapsoak::gate {
namespace {

constexpr double usual_tolerance = 0.1;

bool was_compared(const CellResult& cell) {
  return cell.baseline &&
         (cell.baseline->allocations_per_call || cell.baseline->resident_bytes || cell.baseline->time_ratio);
}

// A clause, or nothing if the cell has been compared.
std::string why_not_compared(const CellResult& result, const Reference& latest, const Profile& now) {
  if (!latest.not_recounted_because.empty()) return latest.not_recounted_because;
  if (!latest.profile.counts.empty() && now.counts.empty()) return "its allocations are no longer counted";
  if (was_compared(result)) return "";
  return result.baseline->left_out.empty() ? "the two runs have too little in common" : "it does other work";
}

void compare_with_references(ClosingCase& it, const Gate& gate) {
  CellResult& result = it.result;
  const CellGate* own = find_cell(gate.cells, result.record.workload.name, result.record.allocator.name);
  if (own == nullptr || own->references.empty()) return it.note("It is new: the baseline has no such cell.");
  const Profile now = profile_of(result.record, result.measures);
  for (const Reference& reference : own->references) {
    BaselineComparison seen = ReferenceJudge(it, now, reference).judge();
    if (!reference.is_anchor) result.baseline = std::move(seen);
  }
  const BaselineComparison& latest = *result.baseline;
  if (const std::string cause = why_not_compared(result, own->references.front(), now); !cause.empty()) {
    it.doubt(
        fmt::format("It could not be compared with its baseline, since {}. "
                    "If the change is intended, `heapsoak accept` this run.",
                    cause));
  }
  if (!result.has(FindingKind::regression) &&
      std::ranges::count(result.doubts, Claim::baseline, &Doubt::claim) == 0)
    it.pass();
  if (latest.changes.empty()) return;
  const std::string left_out =
      latest.left_out.empty() ? ""
                              : fmt::format(" So these are not compared: {}.", join(latest.left_out, ", "));
  it.note(fmt::format("Since the baseline, {}.{}", join(latest.changes, "; "), left_out));
}

}  // namespace

double tolerance_for(const WorkloadPlan& workload, std::string_view measure) {
  const auto given = workload.tolerance.find(std::string(measure));
  return given != workload.tolerance.end() ? given->second : usual_tolerance;
}

bool is_about_counts(const Finding& finding) {
  return finding.measure.ends_with("_per_call") && !finding.before_restart;
}

std::string doubt_about_baseline(const RunResult& result) {
  const RunRecord& run = result.record;
  if (!run.plan->checks.regression) return "";
  if (!run.gate)
    return run.state == RunState::completed ? "The comparison with the baseline did not finish." : "";
  // A shard may hold nothing but a new workload, so that is left to the merge.
  if (!run.gate->has_baseline || run.plan->shard || std::ranges::any_of(result.cells, was_compared))
    return "";
  return "Nothing could be compared with the baseline. "
         "If the change is intended, `heapsoak accept` this run.";
}

}  // namespace heapsoak::gate

void heapsoak::rules::baseline(ClosingCase& it) {
  using namespace gate;
  CellResult& result = it.result;
  const RunRecord& run = result.record.run;
  if (!run.gate) return;
  if (run.gate->has_baseline && result.state != CellState::failed) compare_with_references(it, *run.gate);
  const auto recount = run.gate->recounts.find(result.record.workload.name);
  for (Finding& finding : result.findings) {
    if (recount == run.gate->recounts.end() || !is_about_counts(finding)) continue;
    finding.count_sites = finding.is_about_live_blocks() ? recount->second.live_sites : recount->second.sites;
    if (finding.count_sites && finding.measure.ends_with("bytes_per_call")) {
      std::ranges::stable_sort(*finding.count_sites, std::greater(), [](const CountSite& each) {
        return each.bytes_change_per_call.value_or(each.bytes_per_call);
      });
    }
  }
}
