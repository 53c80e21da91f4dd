#include "analysis/judge.hpp"

#include <fmt/core.h>

#include "analysis/checks/advice.hpp"
#include "analysis/checks/finding_sites.hpp"
#include "analysis/gate/regressions.hpp"
#include "analysis/kinds/trace.hpp"
#include "analysis/measures.hpp"
#include "analysis/memory/judge_memory.hpp"
#include "analysis/restarts/earlier_processes.hpp"
#include "analysis/time/variants.hpp"

namespace heapsoak {
namespace {

template <typename Item>
void append(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

void merge(Judgement& into, const Judgement& from) {
  append(into.findings, from.findings);
  append(into.doubts, from.doubts);
  append(into.notes, from.notes);
  append(into.next_steps, from.next_steps);
  append(into.decisions, from.decisions);
}

std::vector<Claim> claims_asked_of(const CellRecord& cell) {
  std::vector<Claim> claims{Claim::worked, Claim::survived, Claim::seen};
  if (cell.run.plan->checks.trend) claims.push_back(Claim::level);
  if (cell.run.plan->checks.trend && cell.workload.has_calls()) claims.push_back(Claim::speed);
  return claims;
}

// That it is level takes a bound, or an earlier process that had one. Any other claim can be shown in part.
bool is_shown(Claim claim, const CellResult& result) {
  if (claim == Claim::level)
    return result.trends && (result.trends->growth_bound_bytes_per_hour || has_older_process(result.record));
  return std::ranges::any_of(result.decisions,
                             [&](const Decision& each) { return each.rule->claim == claim; });
}

// A run that has no end on record is either going on, or its daemon was killed.
bool ended_early(const RunRecord& run) {
  return run.state == RunState::interrupted || (run.state == RunState::running && !run.plan->serving);
}

// An allocator that stays just short of such a finding, or has the higher peak, is no cure for it.
bool holds_as_much(const CellResult& other, const CellResult& cell, const Finding& finding) {
  if (finding.kind != FindingKind::retention && finding.kind != FindingKind::bloat) return false;
  const Sample& theirs = other.record.process.state.latest;
  const Sample& own = cell.record.process.state.latest;
  return theirs.resident_bytes.value_or(0) > own.resident_bytes.value_or(0) / 3 * 2 ||
         theirs.peak_resident_bytes.value_or(0) > own.peak_resident_bytes.value_or(0) / 10 * 11;
}

// Only a cell that could be judged, and ran to its end, shows that its allocator is not affected.
void name_unaffected_allocators(std::span<CellResult> cells_of_workload) {
  for (CellResult& cell : cells_of_workload) {
    for (Finding& finding : cell.findings) {
      for (const CellResult& other : cells_of_workload) {
        const bool judged =
            (finding.kind != FindingKind::regression || other.baseline) && other.state != CellState::failed &&
            other.state != CellState::unable && other.verdict != Verdict::inconclusive &&
            (!other.trends || other.trends->doubts.empty() || other.trends->memory == Trend::rising) &&
            (finding.kind != FindingKind::slowdown || other.trends->time != Trend::inconclusive);
        if (judged && !other.has(finding.kind) && !holds_as_much(other, cell, finding))
          finding.unaffected_allocators.push_back(other.record.allocator.name);
      }
    }
  }
}

}  // namespace

CellState state_of(const ProcessState& state) {
  if (is_unable(state)) return CellState::unable;
  if (state.end)
    return state.end->is_failure() && !is_deserted(state) ? CellState::failed : CellState::finished;
  return state.started ? CellState::running : CellState::waiting;
}

std::vector<std::string> CellResult::inconclusive_because() const {
  std::vector<std::string> texts;
  if (verdict != Verdict::inconclusive) return texts;
  const bool lacks_work =
      std::ranges::any_of(doubts, [](const Doubt& each) { return each.claim == Claim::worked; }) &&
      record.run.state != RunState::interrupted;
  for (const Doubt& doubt : doubts) {
    const bool follows =
        (doubt.claim == Claim::level || doubt.claim == Claim::speed) &&
        (lacks_work || std::ranges::find(doubts, doubt.claim, &Doubt::claim)->text != doubt.text);
    if (!follows && std::ranges::count(texts, doubt.text) == 0) texts.push_back(doubt.text);
  }
  return texts;
}

void settle_verdict(CellResult& result, std::span<const Claim> asked) {
  bool failed = false;
  for (Finding& finding : result.findings) {
    finding.allowed =
        finding.is_advisory || result.record.workload.allows(result.record.allocator.name, finding.kind);
    failed = failed || !finding.allowed;
  }
  for (const Claim claim : asked) {
    if (result.doubts.empty() && !is_shown(claim, result))
      result.doubts.push_back(
          {claim, fmt::format("There is no evidence for its claim `{}`.", name_of(claim))});
  }
  result.verdict = result.state == CellState::unable ? Verdict::skipped
                   : failed                          ? Verdict::fail
                   : result.doubts.empty()           ? Verdict::pass
                                                     : Verdict::inconclusive;
}

void settle_verdict(RunResult& result) {
  const auto any = [&](Verdict verdict) {
    return std::ranges::find(result.cells, verdict, &CellResult::verdict) != result.cells.end();
  };
  if (std::string doubt = gate::doubt_about_baseline(result); !doubt.empty() && !any(Verdict::fail))
    result.doubts.push_back(std::move(doubt));
  const bool doubtful = any(Verdict::inconclusive) || ended_early(result.record) || !result.doubts.empty() ||
                        (!any(Verdict::pass) && !result.record.plan->shard);
  result.verdict = any(Verdict::fail) ? Verdict::fail : doubtful ? Verdict::inconclusive : Verdict::pass;
}

CellResult judge_cell(const CellRecord& cell, const TrendJudgement* trends, const LaterRuns& later) {
  CellResult result{.record = cell, .state = state_of(cell.process.state), .measures = measure(cell)};
  if (result.state == CellState::unable) {
    result.notes.push_back(fmt::format("The program {}.", cell.process.state.end->cause));
    settle_verdict(result, {});
    return result;
  }
  CellCase now{{cell, result}, result.measures};
  apply_rules(now);
  if (trends != nullptr) {
    result.trends = *trends;
    if (defers_to_older_process(cell, *trends))
      result.trends.emplace().growth_bound_bytes_per_hour =
          cell.process.state.past.growth_bound_bytes_per_hour;
    merge(result, *result.trends);
  }
  add_sites(result);
  ClosingCase closing{{cell, result}, result, later};
  apply_rules(closing);
  add_next_steps(result);
  settle_verdict(result, claims_asked_of(cell));
  return result;
}

TrendJudgement unjudged_trends() {
  TrendJudgement trends;
  trends.doubts.push_back({Claim::level, "Its trends have not been judged yet."});
  return trends;
}

TrendJudgement judge_trends(const CellRecord& cell) {
  TrendJudgement trends = judge_memory(cell);
  TrendCase course{{cell, trends}, trends};
  apply_rules(course);
  judge_recording(cell, trends);
  return trends;
}

RunResult judge_run(const RunRecord& run, const LaterRunsOf& later) {
  std::vector<TrendJudgement> trends;
  if (run.plan->checks.trend) {
    for (const CellRecord& cell : cells_of(run)) trends.push_back(judge_trends(cell));
  }
  return judge_run(run, trends, later);
}

RunResult judge_run(const RunRecord& run, std::span<const TrendJudgement> trends, const LaterRunsOf& later) {
  RunResult result{.record = run};
  for (const CellRecord& cell : cells_of(run)) {
    result.cells.push_back(judge_cell(cell, run.plan->checks.trend ? &trends[result.cells.size()] : nullptr,
                                      later ? later(cell) : LaterRuns{}));
  }
  for (auto first = result.cells.begin(); first != result.cells.end();) {
    const auto last = std::find_if(first, result.cells.end(), [&](const CellResult& cell) {
      return &cell.record.workload != &first->record.workload;
    });
    name_unaffected_allocators({first, last});
    first = last;
  }
  note_variants_times(result.cells);
  settle_verdict(result);
  return result;
}

}  // namespace heapsoak
