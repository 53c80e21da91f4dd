#include "analysis/slowdown.hpp"

#include <fmt/core.h>

#include "analysis/advice.hpp"
#include "analysis/memory_series.hpp"

namespace heapsoak {
namespace {

constexpr std::size_t fewest_comparisons = 12;
constexpr std::size_t ample_comparisons = 40;
// Two healthy processes differ by up to about 15% from layout and caches alone.
constexpr double least_slowdown = 0.25;

using Quarters = std::array<double, 4>;

Quarters medians_by_quarter(std::span<const Point> points) {
  Quarters medians{};
  for (std::size_t i = 0; i < medians.size(); ++i) {
    const std::size_t first = points.size() * i / medians.size();
    medians[i] = median_of(points.subspan(first, points.size() * (i + 1) / medians.size() - first));
  }
  return medians;
}

// A shared core can change speed between the two sides of a comparison. The detector would take the dips
// that this makes for the floor of a sawtooth.
Series without_lone_outliers(const Series& ratios) {
  Series smooth = ratios;
  for (std::size_t i = 1; i + 1 < ratios.size(); ++i)
    smooth[i].value = median_of(std::span(ratios).subspan(i - 1, 3));
  return smooth;
}

// Times are far noisier than sizes, and two low ratios at the end can leave the detector in doubt. They do
// not move a quarter's median.
bool climbs_throughout(const Quarters& quarters) {
  const double least_step = (quarters.back() - quarters.front()) / 8;
  return least_step > 0 && std::ranges::adjacent_find(quarters, [&](double earlier, double later) {
                             return later - earlier < least_step;
                           }) == quarters.end();
}

TrendResult trend_of(const Series& ratios, const Quarters& quarters, double least) {
  TrendResult trend = detect_trend(without_lone_outliers(ratios), {.min_growth = least});
  // Spells of noise can pass for wander as large as the rise. The present slope tells that from a plateau.
  const double present_rise = trend.slope.value_or(0) * (ratios.back().time - ratios.front().time);
  const bool drowned =
      ratios.size() >= ample_comparisons && present_rise >= (quarters.back() - quarters.front()) / 2;
  if ((trend.trend == Trend::inconclusive || drowned) && climbs_throughout(quarters))
    trend.trend = Trend::rising;
  return trend;
}

TrendJudgement judge_span(const CellRecord& cell, std::span<const Comparison> comparisons) {
  TrendJudgement judgement;
  if (comparisons.size() < fewest_comparisons) {
    judgement.notes.push_back(
        fmt::format("Slowdown is not judged: there were fewer than {} comparisons with a young process.",
                    fewest_comparisons));
    return judgement;
  }
  Series ratios;
  for (const Comparison& each : comparisons) {
    ratios.push_back({static_cast<double>(each.calls), each.aged_ticks / each.young_ticks});
  }
  const double least = std::max(least_slowdown, cell.run.plan.min_growth);
  const Quarters quarters = medians_by_quarter(ratios);
  const double early = quarters.front();
  const double late = quarters.back();
  const TrendResult trend = trend_of(ratios, quarters, least);
  judgement.lines.slowdown = fit_line(ratios, trend);
  // At first both processes were young, so a ratio to either side of 1 shows how far they differ by chance.
  const bool slower = late >= (1 + least) * std::max(early, 1 / early);
  judgement.time = slower || trend.trend == Trend::falling ? trend.trend : Trend::steady;
  const std::string evidence =
      fmt::format("A typical call takes {:.2f} times as long as in a young process, up from {:.2f} at first",
                  late, early);
  if (judgement.time == Trend::rising) {
    judgement.findings.push_back({.kind = FindingKind::slowdown,
                                  .message = evidence + ", and keeps getting slower.",
                                  .advice = advice_for(FindingKind::slowdown, cell),
                                  .slowdown_factor = late});
  } else if (slower) {
    judgement.notes.push_back(fmt::format("{}. That is no slowdown so far: {}.", evidence, trend.reason));
  }
  return judgement;
}

// With no reference, only a large rise is worth telling: a shared machine alone can double such times.
TrendJudgement judge_malloc_times(const CellRecord& cell) {
  constexpr double least_factor = 2;
  TrendJudgement judgement;
  const Series ticks = malloc_time_series(cell.process.samples.within(cell.run.detailed_span()));
  if (ticks.size() < fewest_comparisons) return judgement;
  const Quarters quarters = medians_by_quarter(ticks);
  const double factor = quarters.back() / std::max(quarters.front(), 1.0);
  judgement.time = factor >= least_factor ? trend_of(ticks, quarters, least_factor - 1).trend : Trend::steady;
  if (judgement.time != Trend::rising) return judgement;
  judgement.findings.push_back(
      {.kind = FindingKind::slowdown,
       .message =
           fmt::format("A typical malloc takes {:.2f} times as long as at first, and keeps getting slower. "
                       "A command has no young copy to compare with, so the machine may be the cause.",
                       factor),
       .advice = advice_for(FindingKind::slowdown, cell),
       .slowdown_factor = factor});
  return judgement;
}

}  // namespace

TrendJudgement judge_slowdown(const CellRecord& cell) {
  if (!cell.workload.has_calls()) return judge_malloc_times(cell);
  if (!cell.workload.ages_differ_because.empty()) {
    TrendJudgement unjudged;
    unjudged.notes.push_back(fmt::format("Slowdown is not judged: {}.", cell.workload.ages_differ_because));
    return unjudged;
  }
  const History<Comparison>& history = cell.process.comparisons;
  const std::span<const Comparison> window = history.within(cell.run.detailed_span());
  TrendJudgement judgement = judge_span(cell, history.all());
  if (window.size() < history.all().size() && judgement.findings.empty()) {
    TrendJudgement recent = judge_span(cell, window);
    if (!recent.findings.empty()) return recent;
  }
  return judgement;
}

}  // namespace heapsoak
