#include "supervisor/live_judge.hpp"

#include <fmt/core.h>

#include "analysis/judge.hpp"
#include "analysis/kinds/process.hpp"
#include "base/log.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

constexpr Duration time_per_second = 4ms;

// A whole program fills its caches and pools when its load begins.
constexpr Duration start_up = 20s;
constexpr Duration near_limit = 1min;

void wait_for_start_up(TrendJudgement& trends) {
  const auto can_wait = [](const Finding& each) {
    return !each.seconds_to_limit || *each.seconds_to_limit > to_seconds(near_limit);
  };
  if (std::erase_if(trends.findings, can_wait) > 0)
    trends.doubts.emplace_back("It is growing, but has only just started.");
}

}  // namespace

LiveJudge::CellWatch& LiveJudge::watch_of(const CellRecord& cell) {
  const std::optional<Period>& period = cell.process.state.period;
  const std::int64_t began = period ? period->start.time_ns : 0;
  CellWatch& watch = watches_[cell.process.id];
  if (watch.period_began != began) {
    watch = {.period_began = began};
    watch.trends.doubts = {"Its trends have not been judged yet."};
  }
  return watch;
}

void LiveJudge::work() {
  std::set<std::int64_t> present;
  for (const ProcessRecord& process : run_.processes) present.insert(process.id);
  std::erase_if(watches_, [&](const auto& entry) { return !present.contains(entry.first); });
  if (!run_.plan->checks.trend) return;
  const std::vector<CellRecord> cells = cells_of(run_);
  credit_ = std::min(credit_, Duration{}) + time_per_second;
  for (std::size_t looked = 0; looked < cells.size() && credit_ > Duration{}; ++looked) {
    const Duration start = monotonic_now();
    judge(cells[next_++ % cells.size()]);
    credit_ -= monotonic_now() - start;
  }
}

void LiveJudge::judge(const CellRecord& cell) {
  CellWatch& watch = watch_of(cell);
  const std::span<const Sample> samples = cell.process.samples.all();
  // A process that has ended cannot change its mind.
  const bool is_final = cell.process.state.end.has_value();
  if (samples.empty() || watch.final || (run_.elapsed < watch.next_due && !is_final)) return;
  const Duration age = run_.elapsed - Duration(samples.front().time_ns);
  watch.next_due = run_.elapsed + std::clamp<Duration>(std::min(age, run_.plan->window) / 64, 500ms, 60s);
  watch.final = is_final;
  TrendJudgement fresh = judge_trends(cell);
  if (!is_final && !cell.workload.has_calls() && age < start_up) wait_for_start_up(fresh);
  if (!is_final) fresh = watch.standing.settle(std::move(fresh), age, run_.plan->window);
  for (const Finding& finding : watch.trends.findings) {
    if (fresh.has(finding.kind)) continue;
    if (is_final && !may_be_freed_at_exit(cell, finding.kind)) {
      fresh.findings.push_back(finding);
    } else {
      log::info(fmt::format("{} on {}: {} is cleared: it no longer shows.", cell.workload.name,
                            cell.allocator.name, name_of(finding.kind)));
    }
  }
  for (const Finding& finding : fresh.findings) {
    if (is_final || watch.trends.has(finding.kind)) continue;
    log::info(fmt::format("{} on {}: {}: {}", cell.workload.name, cell.allocator.name, name_of(finding.kind),
                          finding.message));
  }
  watch.trends = std::move(fresh);
  // One look at a process that was stopped young must not outlive the daemon.
  if (run_.plan->serving && run_.state == RunState::running) keep_standing(cell, watch.trends.findings);
}

void LiveJudge::keep_standing(const CellRecord& cell, const std::vector<Finding>& findings) {
  if (findings.empty() && cell.process.state.standing.empty()) return;
  ProcessRecord& process = *std::ranges::find(run_.processes, cell.process.id, &ProcessRecord::id);
  if (!std::ranges::equal(process.state.standing, findings, {}, &Finding::kind, &Finding::kind))
    writer_.mark_urgent(process);
  process.state.standing = findings;
}

RunResult LiveJudge::result() {
  std::vector<TrendJudgement> trends;
  for (const CellRecord& cell : cells_of(run_)) trends.push_back(watch_of(cell).trends);
  return judge_run(run_, trends);
}

CellResult LiveJudge::last_word_on(const CellRecord& cell) {
  if (!run_.plan->checks.trend) return judge_cell(cell, nullptr);
  judge(cell);
  return judge_cell(cell, &watch_of(cell).trends);
}

}  // namespace heapsoak
