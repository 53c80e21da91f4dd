#include "supervisor/live_judge.hpp"

#include <fmt/core.h>

#include "analysis/judge.hpp"
#include "base/log.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

constexpr Duration time_per_second = 4ms;

bool has_same(const std::vector<Finding>& findings, const Finding& one) {
  return std::ranges::any_of(
      findings, [&](const Finding& each) { return each.kind == one.kind && each.part == one.part; });
}

// The reports, which word a finding of growth in full, are a layer above.
std::string line_for_log(const Finding& finding) {
  if (!finding.growth) return finding.message;
  const std::string pace = finding.growth_bytes_per_hour > 0
                               ? fmt::format("gains {} an hour", format_bytes(*finding.growth_bytes_per_hour))
                           : finding.growth_per_hour
                               ? fmt::format("gains {} {} an hour", format_number(*finding.growth_per_hour),
                                             name_of(finding.resource))
                               : "keeps growing";
  return fmt::format("{} {}.", finding.process.empty() ? "It" : finding.process, pace);
}

}  // namespace

LiveJudge::CellWatch& LiveJudge::watch_of(const CellRecord& cell) {
  const std::optional<Period>& period = cell.process.state.period;
  const std::int64_t began = period ? period->start.time_ns : 0;
  CellWatch& watch = watches_[cell.process.id];
  if (watch.period_began != began) {
    watch = {.period_began = began, .trends = unjudged_trends()};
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
  if (!is_final) fresh = watch.standing.settle(cell, std::move(fresh), age);
  for (const Finding& finding : watch.trends.findings) {
    if (has_same(fresh.findings, finding)) continue;
    // The rules themselves keep a finding of rising memory until it is ruled out.
    if (is_final && !finding.is_about_rising_memory()) {
      fresh.findings.push_back(finding);
    } else {
      log::info(fmt::format("{} on {}: {} is cleared: it no longer shows.", cell.workload.name,
                            cell.allocator.name, name_of(finding.kind)));
    }
  }
  for (const Finding& finding : fresh.findings) {
    if (is_final || has_same(watch.trends.findings, finding)) continue;
    log::info(fmt::format("{} on {}: {}: {}", cell.workload.name, cell.allocator.name, name_of(finding.kind),
                          line_for_log(finding)));
  }
  watch.trends = std::move(fresh);
  // One look at a process that was stopped young must not outlive the daemon.
  if (run_.state == RunState::running && (run_.plan->serving || !is_final))
    keep_standing(cell, watch.trends.findings);
}

void LiveJudge::keep_standing(const CellRecord& cell, const std::vector<Finding>& findings) {
  if (findings.empty() && cell.process.state.standing.empty()) return;
  ProcessRecord& process = *std::ranges::find(run_.processes, cell.process.id, &ProcessRecord::id);
  if (!std::ranges::equal(process.state.standing, findings, {}, &Finding::kind, &Finding::kind))
    writer_.mark_urgent(process);
  process.state.standing = findings;
}

bool LiveJudge::could_time_settle(const ProcessRecord& process) const {
  const std::vector<CellRecord> cells = cells_of(run_);
  const auto cell = std::ranges::find(cells, &process, [](const CellRecord& each) { return &each.process; });
  if (cell == cells.end() || process.state.end || !run_.plan->checks.trend) return false;
  const TrendJudgement trends = judge_trends(*cell);
  const CellResult result = judge_cell(*cell, &trends);
  if (run_.plan->seeks_growth && result.verdict == Verdict::pass) return true;
  const auto needs_time = [](const Doubt& each) { return each.more_seconds.has_value(); };
  return result.verdict == Verdict::inconclusive && std::ranges::all_of(result.doubts, needs_time);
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
