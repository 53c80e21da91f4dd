// The rule about whether a cell's calls get slower than those of young copies of it, run at the same moments.
#include <fmt/core.h>

#include "analysis/checks/advice.hpp"
#include "analysis/time/slowdown_signs.hpp"
#include "analysis/verdict/cases.hpp"

namespace heapsoak::rules {
namespace {

const char* ending_for(SlowdownShape shape) {
  if (shape == SlowdownShape::rise) return ", and keeps getting slower.";
  return shape == SlowdownShape::step ? ", and has stayed so slow." : ".";
}

bool stands_untested(const SlowdownSigns& signs) {
  return signs.suspicion && signs.late >= signs.suspicion->bar;
}

void leave_unsuspected(TrendCase& it, const SlowdownSigns& signs) {
  it.trends.time = signs.trend;
  it.trends.is_too_short_for_speed = !signs.is_judged;
  if (signs.remark.empty()) return it.pass({Unit::ratio, signs.late});
  it.note(signs.remark, {Unit::ratio, signs.is_judged ? std::optional(signs.late) : std::nullopt});
}

// Whether the turns beside warm copies refute the slowdown, or leave it in doubt.
bool is_put_down_to_warm_up(TrendCase& it, const SlowdownSuspicion& suspicion, const std::string& evidence) {
  const std::vector<double>& ratios = it.cell.process.state.warm_slowdown_test;
  const paired::Question& question = suspicion.since_warm_up;
  const std::optional<paired::Estimate> range =
      paired::estimate(ratios, question.confidence, question.method);
  const paired::Answer outcome = paired::compare(ratios, question);
  if (!range || outcome == paired::Answer::different) return false;
  const Measurement ratio{Unit::ratio, range->value, question.bar};
  const std::string tested = fmt::format(
      "{}. Beside a process that had warmed up, it took {:.2f} times as long ({:.2f} to {:.2f}) in {} turns each.",
      evidence, range->value, range->low, range->high, ratios.size());
  if (outcome == paired::Answer::same) {
    it.trends.time = Trend::steady;
    it.note(tested + " So it has not slowed down since.", ratio);
  } else {
    it.doubt(tested + " That neither proves a slowdown nor rules it out.", ratio);
  }
  return true;
}

// Comparisons can be wrong together, as when one process shares its core, so only a test blames. A daemon
// has no end at which to make one, and waits for the finding to last instead.
paired::Answer outcome_of_test(const CellRecord& cell, const SlowdownSigns& signs) {
  const ProcessState& state = cell.process.state;
  if (!state.slowdown_test)
    return cell.run.plan->serving ? paired::Answer::different : paired::Answer::not_known;
  const paired::Answer outcome = signs.suspicion->answer_by(*state.slowdown_test);
  return outcome == paired::Answer::different && signs.may_be_chance ? paired::Answer::not_known : outcome;
}

std::string evidence_of(const SlowdownSigns& signs) {
  return signs.shape == SlowdownShape::some_calls
             ? fmt::format(
                   "Some of its calls have got slower, so that the mean has risen {:.2f} times since warm-up{}",
                   signs.late, signs.may_be_chance ? ", though they are so few that it may be chance" : "")
             : fmt::format(
                   "A typical call takes {:.2f} times as long as in a young process, {} {:.2f} at first",
                   signs.late, signs.late > signs.early ? "up from" : "against", signs.early);
}

void judge_signs(TrendCase& it, SlowdownSigns signs) {
  it.trends.lines.slowdown = signs.line;
  const std::optional<std::vector<double>>& test = it.cell.process.state.slowdown_test;
  if (!signs.suspicion || (!test && !stands_untested(signs))) return leave_unsuspected(it, signs);
  const paired::Answer outcome = outcome_of_test(it.cell, signs);
  const std::optional<paired::Estimate> range =
      test ? paired::estimate(*test, signs.suspicion->confidence, signs.suspicion->method) : std::nullopt;
  if (range && signs.shape == SlowdownShape::unknown && outcome == paired::Answer::different)
    signs.late = range->value;
  const Measurement ratio{Unit::ratio, range ? range->value : signs.late, signs.suspicion->bar};
  const std::string tested =
      range ? fmt::format("In {} further turns each it took {:.2f} times as long ({:.2f} to {:.2f}).",
                          test->size(), range->value, range->low, range->high)
      : it.cell.process.state.end ? "There was no time for further turns."
                                  : "It is tested when the run ends.";
  const std::string evidence = evidence_of(signs);
  if (outcome != paired::Answer::same && is_put_down_to_warm_up(it, *signs.suspicion, evidence)) return;
  if (outcome == paired::Answer::different) {
    it.trends.time = Trend::rising;
    it.fail({.kind = FindingKind::slowdown,
             .message = evidence + ending_for(signs.shape) + (test ? " " + tested : ""),
             .advice = advice_for(FindingKind::slowdown, it.cell),
             .slowdown_factor = signs.late},
            ratio);
  } else if (outcome == paired::Answer::not_known) {
    it.doubt(fmt::format("{}. {} That neither proves a slowdown nor rules it out.", evidence, tested), ratio);
  } else {
    it.trends.time = Trend::steady;
    it.note(fmt::format("{}. {} That is under the threshold of {:.2f} for a slowdown.", evidence, tested,
                        signs.suspicion->bar),
            ratio);
  }
}

void judge_malloc_times(TrendCase& it) {
  const Series ticks = series_of_figure(it.cell.process.samples.within(it.cell.run.detailed_span()),
                                        &Sample::recent_typical_ticks);
  if (ticks.size() < fewest_comparisons) return;
  const auto [trend, factor] = trend_of_times(ticks, threshold::malloc_slowdown);
  const Measurement ratio{Unit::ratio, factor, threshold::malloc_slowdown};
  it.trends.time = trend;
  if (trend != Trend::rising) return it.pass(ratio);
  it.fail({.kind = FindingKind::slowdown,
           .message = fmt::format(
               "A typical malloc takes {:.2f} times as long as at first, and keeps getting slower. "
               "A command has no young copy to compare with, so the machine may be the cause.",
               factor),
           .advice = advice_for(FindingKind::slowdown, it.cell),
           .slowdown_factor = factor},
          ratio);
}

}  // namespace

void slowdown(TrendCase& it) {
  const CellRecord& cell = it.cell;
  if (!cell.workload.has_calls()) return judge_malloc_times(it);
  if (!cell.workload.traits.ages_differ_because.empty())
    return it.note(fmt::format("Slowdown is not judged: {}.", cell.workload.traits.ages_differ_because));
  const SampleHistory<YoungComparison>& history = cell.process.comparisons;
  const std::span<const YoungComparison> window = history.within(cell.run.detailed_span());
  SlowdownSigns signs = signs_in(cell, history.all());
  if (window.size() < history.all().size() && !stands_untested(signs)) {
    if (SlowdownSigns recent = signs_in(cell, window); stands_untested(recent)) signs = std::move(recent);
  }
  judge_signs(it, std::move(signs));
}

}  // namespace heapsoak::rules
