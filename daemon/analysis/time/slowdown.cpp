#include "analysis/time/slowdown.hpp"

#include <fmt/core.h>

#include "analysis/checks/advice.hpp"
#include "analysis/time/slowdown_signs.hpp"

namespace heapsoak {
namespace {

// In the order of SlowdownShape.
constexpr std::array endings_by_shape{", and keeps getting slower.", ", and has stayed so slow.", "."};

// Without a test, as while a soak runs, the comparisons must do.
TrendJudgement judge_span(const CellRecord& cell, std::span<const YoungComparison> comparisons) {
  SlowdownSigns signs = signs_in(cell, comparisons);
  if (!signs.suspicion) return signs.judgement;
  const std::optional<std::vector<double>>& test = cell.process.state.slowdown_test;
  const TestOutcome outcome = test                                 ? weigh_test(*signs.suspicion, *test)
                              : signs.late >= signs.suspicion->bar ? TestOutcome::confirmed
                                                                   : TestOutcome::refuted;
  const std::optional<MedianRange> range = test ? median_range(*test) : std::nullopt;
  if (range && signs.shape == SlowdownShape::unknown && outcome == TestOutcome::confirmed)
    signs.late = range->median;
  const std::string tested =
      range ? fmt::format("In {} further turns each it took {:.2f} times as long ({:.2f} to {:.2f}).",
                          test->size(), range->median, range->low, range->high)
            : "There was no time for further turns.";
  const std::string evidence =
      fmt::format("A typical call takes {:.2f} times as long as in a young process, up from {:.2f} at first",
                  signs.late, signs.early);
  TrendJudgement judgement{.lines = signs.judgement.lines};
  if (outcome == TestOutcome::confirmed) {
    judgement.time = Trend::rising;
    judgement.findings.push_back({.kind = FindingKind::slowdown,
                                  .message = evidence +
                                             endings_by_shape.at(static_cast<std::size_t>(signs.shape)) +
                                             (test ? " " + tested : ""),
                                  .advice = advice_for(FindingKind::slowdown, cell),
                                  .slowdown_factor = signs.late});
  } else if (outcome == TestOutcome::undecided) {
    judgement.doubts.push_back(
        fmt::format("{}. {} That neither proves a slowdown nor rules it out.", evidence, tested));
  } else if (test) {
    judgement.time = Trend::steady;
    judgement.notes.push_back(fmt::format("{}. {} That is no slowdown.", evidence, tested));
  } else {
    return signs.judgement;
  }
  return judgement;
}

// With no reference, only a large rise is worth telling: a shared machine alone can double such times.
TrendJudgement judge_malloc_times(const CellRecord& cell) {
  constexpr double least_factor = 2;
  TrendJudgement judgement;
  const Series ticks =
      series_of_figure(cell.process.samples.within(cell.run.detailed_span()), &Sample::recent_typical_ticks);
  if (ticks.size() < fewest_comparisons) return judgement;
  const auto [trend, factor] = trend_of_times(ticks, least_factor);
  judgement.time = trend;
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

std::optional<SlowdownSuspicion> suspect_slowdown(const CellRecord& cell) {
  return signs_in(cell, cell.process.comparisons.all()).suspicion;
}

TrendJudgement judge_slowdown(const CellRecord& cell) {
  if (!cell.workload.has_calls()) return judge_malloc_times(cell);
  if (!cell.workload.traits.ages_differ_because.empty()) {
    TrendJudgement unjudged;
    unjudged.notes.push_back(
        fmt::format("Slowdown is not judged: {}.", cell.workload.traits.ages_differ_because));
    return unjudged;
  }
  const SampleHistory<YoungComparison>& history = cell.process.comparisons;
  const std::span<const YoungComparison> window = history.within(cell.run.detailed_span());
  TrendJudgement judgement = judge_span(cell, history.all());
  if (window.size() < history.all().size() && judgement.findings.empty()) {
    TrendJudgement recent = judge_span(cell, window);
    if (!recent.findings.empty()) return recent;
  }
  return judgement;
}

}  // namespace heapsoak
