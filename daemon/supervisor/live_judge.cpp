#include "supervisor/live_judge.hpp"

#include <fmt/core.h>

#include <functional>

#include "analysis/judge.hpp"
#include "base/log.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

constexpr Duration time_per_second = 4ms;

TrendJudgement not_judged_yet() {
  TrendJudgement trends;
  trends.doubts = {"Its trends have not been judged yet."};
  return trends;
}

}  // namespace

LiveJudge::LiveJudge(const RunRecord& run)
    : run_(run), cells_(cells_of(run)), trends_(cells_.size()), watches_(cells_.size()) {
  for (TrendJudgement& trends : trends_) trends = not_judged_yet();
}

void LiveJudge::work() {
  if (!run_.plan.checks.trend) return;
  // A command can turn out not to be countable.
  if (std::ranges::any_of(run_.plan.workloads, std::not_fn(&WorkloadPlan::has_calls)))
    cells_ = cells_of(run_);
  credit_ = std::min(credit_, Duration{}) + time_per_second;
  for (std::size_t looked = 0; looked < cells_.size() && credit_ > Duration{}; ++looked) {
    const Duration start = monotonic_now();
    judge(next_);
    next_ = (next_ + 1) % cells_.size();
    credit_ -= monotonic_now() - start;
  }
}

void LiveJudge::judge(std::size_t index) {
  const CellRecord& cell = cells_[index];
  CellWatch& watch = watches_[index];
  if (watch.generation != cell.process.generation) {
    watch = {.generation = cell.process.generation};
    trends_[index] = not_judged_yet();
  }
  const std::span<const Sample> samples = cell.process.samples.all();
  if (samples.empty() || watch.final || run_.elapsed < watch.next_due) return;
  const Duration age = run_.elapsed - Duration(samples.front().time_ns);
  watch.next_due = run_.elapsed + std::clamp<Duration>(std::min(age, run_.plan.window) / 64, 500ms, 60s);
  // A process that has ended cannot change its mind.
  watch.final = cell.process.state.end.has_value();
  TrendJudgement fresh = judge_trends(cell);
  if (!watch.final) fresh = watch.standing.settle(std::move(fresh), age, run_.plan.window);
  const std::vector<Finding>& before = trends_[index].findings;
  for (const Finding& finding : fresh.findings) {
    if (watch.final || std::ranges::find(before, finding.kind, &Finding::kind) != before.end()) continue;
    log::info(fmt::format("{} on {}: {}: {}", cell.workload.name, cell.allocator.name, name_of(finding.kind),
                          finding.message));
  }
  trends_[index] = std::move(fresh);
}

RunResult LiveJudge::result() const { return judge_run(run_, trends_); }

}  // namespace heapsoak
