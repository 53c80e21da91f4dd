#include "analysis/judge.hpp"

#include <fmt/core.h>

#include "analysis/checks/advice.hpp"
#include "analysis/checks/budgets.hpp"
#include "analysis/checks/failures.hpp"
#include "analysis/checks/finding_sites.hpp"
#include "analysis/checks/resource_leaks.hpp"
#include "analysis/gate/regressions.hpp"
#include "analysis/kinds/process.hpp"
#include "analysis/kinds/trace.hpp"
#include "analysis/measures.hpp"
#include "analysis/memory/memory_causes.hpp"
#include "analysis/restarts/earlier_processes.hpp"
#include "analysis/time/slowdown.hpp"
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
            (!other.trends || other.trends->doubts.empty()) &&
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
  if (state.end) return state.end->is_failure() ? CellState::failed : CellState::finished;
  return state.started ? CellState::running : CellState::waiting;
}

void settle_verdict(CellResult& result) {
  bool failed = false;
  for (Finding& finding : result.findings) {
    finding.allowed =
        finding.is_advisory || result.record.workload.allows(result.record.allocator.name, finding.kind);
    failed = failed || !finding.allowed;
  }
  result.verdict = failed ? Verdict::fail : result.doubts.empty() ? Verdict::pass : Verdict::inconclusive;
  if (failed) result.doubts.clear();
  if (result.state == CellState::unable) result.verdict = Verdict::skipped;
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

CellResult judge_cell(const CellRecord& cell, const TrendJudgement* trends) {
  CellResult result{.record = cell, .state = state_of(cell.process.state), .measures = measure(cell)};
  if (result.state == CellState::unable) {
    result.notes.push_back(fmt::format("The program {}.", cell.process.state.end->cause));
    settle_verdict(result);
    return result;
  }
  merge(result, judge_failures(cell, result.measures));
  const bool has_work = result.doubts.empty();
  if (cell.run.plan->checks.budget) merge(result, judge_budgets(cell, result.measures));
  append(result.notes, notes_on_replay(cell));
  if (trends != nullptr) {
    result.trends = *trends;
    defer_to_older_process(cell, *result.trends);
    if (has_work) merge(result, *result.trends);
  }
  if (!has_work) result.doubts.resize(1);
  add_sites(result);
  gate::judge_against_baseline(result);
  add_past_findings(result);
  count_memory_kills(result);
  add_next_steps(result);
  if (cell.run.state == RunState::interrupted) result.doubts.emplace_back("The run was interrupted.");
  settle_verdict(result);
  return result;
}

TrendJudgement judge_trends(const CellRecord& cell) {
  TrendJudgement judgement = judge_memory(cell);
  amend_trends_from_outside(cell, judgement);
  judge_resources(cell, judgement);
  const TrendJudgement time = judge_slowdown(cell);
  merge(judgement, time);
  judgement.time = time.time;
  judgement.lines.slowdown = time.lines.slowdown;
  judge_recording(cell, judgement);
  return judgement;
}

RunResult judge_run(const RunRecord& run) {
  std::vector<TrendJudgement> trends;
  if (run.plan->checks.trend) {
    for (const CellRecord& cell : cells_of(run)) trends.push_back(judge_trends(cell));
  }
  return judge_run(run, trends);
}

RunResult judge_run(const RunRecord& run, std::span<const TrendJudgement> trends) {
  RunResult result{.record = run};
  for (const CellRecord& cell : cells_of(run)) {
    result.cells.push_back(judge_cell(cell, run.plan->checks.trend ? &trends[result.cells.size()] : nullptr));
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
