#include "analysis/time/slowdown_signs.hpp"

#include <fmt/core.h>

#include "analysis/measures.hpp"
#include "analysis/time/mean_call.hpp"
#include "analysis/time/quarters.hpp"
#include "analysis/verdict/thresholds.hpp"
#include "base/median.hpp"

namespace heapsoak {
namespace {

constexpr std::size_t ample_comparisons = 40;
constexpr std::size_t fewest_for_a_level = 3;
// Warm-up is taken to last at least this share of the calls, or this long.
constexpr double cold_share = 0.05;
constexpr Duration longest_assumed_warm_up = std::chrono::minutes(5);

// `points` must not be empty.
double median_ratio(std::span<const Point> points) { return median_of(points, &Point::value).value(); }

Quarters medians_by_quarter(std::span<const Point> points) {
  Quarters medians{};
  for (std::size_t i = 0; i < medians.size(); ++i) {
    const std::size_t first = points.size() * i / medians.size();
    medians[i] = median_ratio(points.subspan(first, points.size() * (i + 1) / medians.size() - first));
  }
  return medians;
}

// A shared core can change speed between the two sides of a comparison. The detector would take the dips
// that this makes for the floor of a sawtooth.
Series without_lone_outliers(const Series& ratios) {
  Series smooth = ratios;
  for (std::size_t i = 1; i + 1 < ratios.size(); ++i)
    smooth[i].value = median_ratio(std::span(ratios).subspan(i - 1, 3));
  return smooth;
}

// Times are far noisier than sizes, and two low ratios at the end can leave the detector in doubt. They do
// not move a quarter's median.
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

Series ratios_of(std::span<const YoungComparison> comparisons) {
  Series ratios;
  for (const YoungComparison& each : comparisons)
    ratios.push_back({static_cast<double>(each.age), each.aged_ticks / each.young_ticks});
  return ratios;
}

void look_for_rise(const CellRecord& cell, const Series& ratios, SlowdownSigns& signs) {
  if (ratios.size() < fewest_comparisons) {
    signs.remark =
        fmt::format("Slowdown is not judged: there were fewer than {} comparisons with a young process.",
                    fewest_comparisons);
    return;
  }
  signs.is_judged = true;
  const double least = std::max(threshold::steady_slowdown, cell.run.plan->min_growth);
  const Quarters quarters = medians_by_quarter(ratios);
  signs.early = quarters.front();
  signs.late = quarters.back();
  const TrendResult trend = trend_of(ratios, quarters, least);
  signs.line = fit_line(ratios, trend);
  signs.trend = trend.trend == Trend::falling ? Trend::falling : Trend::steady;
  // At first both processes were young, so a ratio to either side of 1 shows how far they differ by chance.
  const double bar = (1 + least) * std::max(signs.early, 1 / signs.early);
  if (signs.late < bar) return;
  if (trend.trend == Trend::rising) {
    signs.suspicion = {bar, bar, signs.early, ratios[ratios.size() / 4 - 1].time};
    return;
  }
  signs.trend = trend.trend;
  signs.remark = fmt::format(
      "A typical call takes {:.2f} times as long as in a young process, up from {:.2f} at first. "
      "It has not been shown to keep slowing down: {}.",
      signs.late, signs.early, trend.reason);
}

// Of samples or comparisons.
template <typename Dated>
std::span<const Dated> after_warm_up(std::span<const Dated> all, std::int64_t measured_warm_up) {
  const auto warm = std::ranges::find_if(all, [&](const Dated& each) {
    const Dated& first = all.front();
    const auto share =
        static_cast<double>(each.age - first.age) / static_cast<double>(all.back().age - first.age + 1);
    return each.age > measured_warm_up &&
           (share >= cold_share || Duration(each.time_ns - first.time_ns) >= longest_assumed_warm_up);
  });
  return {warm, all.end()};
}

// The ratios from where they are above `high` for good. None if they have been there for as long before, and
// have come back.
std::span<const Point> lasting_high(std::span<const Point> ratios, double high) {
  const auto is_high = [&](const Point& each) { return each.value >= high; };
  std::size_t length = 0;
  int lead = 0;
  int best_lead = 0;
  for (std::size_t taken = 1; taken <= ratios.size(); ++taken) {
    lead += is_high(ratios[ratios.size() - taken]) ? 1 : -1;
    if (lead <= best_lead) continue;
    best_lead = lead;
    length = taken;
  }
  const std::size_t earlier = std::ranges::count_if(ratios.first(ratios.size() - length), is_high);
  return ratios.last(length >= std::max(fewest_for_a_level, earlier) ? length : 0);
}

// Of several shapes that fit, the one that asks least is tested.
void suspect(SlowdownSigns& signs, const SlowdownSuspicion& suspicion, double early, double late,
             SlowdownShape shape) {
  if (signs.suspicion && signs.suspicion->bar <= suspicion.bar) return;
  signs.suspicion = suspicion;
  std::tie(signs.shape, signs.early, signs.late) = std::tuple(shape, early, late);
}

void look_for_step(const CellRecord& cell, const Series& ratios, SlowdownSigns& signs) {
  if (ratios.size() < 2 * fewest_for_a_level) return;
  const std::span<const Point> first =
      std::span(ratios).first(std::max(fewest_for_a_level, ratios.size() / 10));
  // Threads that wait for each other can be three times as fast by luck, so a ratio below 1 is no level to
  // keep.
  constexpr double least_level = 1;
  const std::span<const Point> slow =
      lasting_high(ratios, threshold::telling_slowdown * std::max(median_ratio(first), least_level));
  if (slow.empty()) return;
  const auto before = std::span(ratios).first(ratios.size() - slow.size());
  const double level = std::max(median_of(before, &Point::value).value_or(least_level), least_level);
  suspect(signs,
          {level * std::max(threshold::step_slowdown, 1 + cell.run.plan->min_growth),
           level * threshold::telling_slowdown, level, median_of(before, &Point::time).value_or(0)},
          level, median_ratio(slow), SlowdownShape::step);
}

// The process's own calls lately, over that in its second eighth or so, with the call in the middle of
// that. The machine moves this too.
std::optional<Point> own_rise_of(const CellRecord& cell, std::int64_t warm_up_calls) {
  const ProcessState& state = cell.process.state;
  const std::vector<LatencyCheckpoint>& points = cell.process.checkpoints;
  const auto last_within = [&](std::int64_t calls) {
    return std::ranges::upper_bound(points, calls, {}, &LatencyCheckpoint::calls) - points.begin() - 1;
  };
  const auto early = last_within(state.latest.calls() / 4);
  if (state.period || early < 1 || points[early].calls <= warm_up_calls) return std::nullopt;
  const std::optional<double> before = points[early].latency.since(points[early - 1].latency).typical();
  const std::optional<double> now =
      state.latency.since(points[last_within(state.latest.calls() / 10 * 9)].latency).typical();
  if (!(before > 0) || !now) return std::nullopt;
  return Point{static_cast<double>(points[early - 1].calls + points[early].calls) / 2, *now / *before};
}

// A short run or a busy machine leaves few and noisy ratios, whose shape tells nothing.
void look_for_large_rise(const CellRecord& cell, const Series& ratios, std::int64_t warm_up_calls,
                         SlowdownSigns& signs) {
  const double late =
      std::ranges::max(std::span(ratios).last(std::min(fewest_for_a_level, ratios.size())), {}, &Point::value)
          .value;
  const std::optional<Point> own_rise =
      late < threshold::telling_slowdown ? std::nullopt : own_rise_of(cell, warm_up_calls);
  if (!own_rise || own_rise->value < threshold::slowdown_since_warm_up) return;
  const auto third = static_cast<double>(cell.process.state.latest.calls()) / 3;
  const double early = std::max(
      1.0, median_of(std::span(ratios.begin(), std::ranges::upper_bound(ratios, third, {}, &Point::time)),
                     &Point::value)
               .value_or(1));
  const double bar = std::max(threshold::step_slowdown, early * std::max(threshold::slowdown_since_warm_up,
                                                                         1 + cell.run.plan->min_growth));
  suspect(signs, {bar, std::max(threshold::telling_slowdown, early), early, own_rise->time}, early,
          median_ratio(std::span(ratios).last(std::min(fewest_for_a_level, ratios.size()))),
          SlowdownShape::unknown);
}

// As a sweep does that a call makes now and then, over a table that grows. The ratios cannot see that.
void look_for_some_slower_calls(const CellRecord& cell, std::span<const Sample> warm, SlowdownSigns& signs) {
  const std::optional<MeanCallRise> rise = rise_of_mean_call(cell, warm);
  if (!rise) return;
  const double beyond_typical = rise->factor / std::max(1.0, rise->typical_factor);
  if (beyond_typical < threshold::telling_slowdown) return;
  const auto remark = [&](std::string_view why_untested) {
    signs.remark = fmt::format("The mean of its calls has risen {:.2f} times since warm-up. {}.",
                               rise->factor, why_untested);
    signs.trend = Trend::inconclusive;
  };
  if (beyond_typical < threshold::telling_slowdown * rise->faults_factor)
    return remark(
        "More page faults can account for that, as when an allocator gives back pages that it needs again");
  if (beyond_typical < std::sqrt(rise->chance_factor)) {
    signs.is_judged = false;
    return remark("Its slow calls are too few to tell that from chance");
  }
  if (cell.run.plan->serving) return remark("`heapsoak run` tests whether the machine is the cause");
  const double level = rise->faults_factor;
  signs.suspicion.emplace(level * std::max(threshold::step_slowdown, 1 + cell.run.plan->min_growth),
                          level * threshold::telling_slowdown, 1, static_cast<double>(rise->early_until));
  std::tie(signs.shape, signs.early, signs.late) = std::tuple(SlowdownShape::some_calls, 1, rise->factor);
  signs.may_be_chance = beyond_typical < rise->chance_factor;
  signs.suspicion->mean_of_calls = rise->telling_stretch;
}

// By its typical call, so that waiting for a core does not count. A paced process ages by the clock too.
bool has_barely_run(const CellRecord& cell) {
  const ProcessState& state = cell.process.state;
  const std::optional<double> ticks = state.latency.typical();
  return !cell.workload.rate && ticks &&
         *ticks * cell.run.clock.seconds_per_tick * static_cast<double>(state.latest.calls()) <
             to_seconds(threshold::work_before_slowdown);
}

}  // namespace

// Where each call waits for another thread, the scheduler sets its time, and favours one process for many
// turns on end. More turns then prove nothing, unless they come to agree more closely than the factor shown.
paired::Answer SlowdownSuspicion::answer_by(const std::vector<double>& ratios_to_young) const {
  const paired::Answer answer = paired::compare(ratios_to_young, *this);
  const std::optional<paired::Estimate> range = paired::estimate(ratios_to_young, confidence, method);
  const bool is_scattered = !mean_of_calls && range &&
                            range->high > range->low * std::max(range->value, threshold::telling_slowdown);
  return answer == paired::Answer::different && is_scattered ? paired::Answer::not_known : answer;
}

SlowdownSigns signs_in(const CellRecord& cell, std::span<const YoungComparison> comparisons) {
  SlowdownSigns signs;
  const std::int64_t warm_up_calls = measure(cell).warm_up_calls;
  if (has_barely_run(cell)) {
    signs.remark = "Slowdown is not judged: its calls have done too little work to be past their warm-up.";
  } else {
    const Series ratios = ratios_of(comparisons);
    look_for_rise(cell, ratios, signs);
    look_for_step(cell, ratios_of(after_warm_up(comparisons, warm_up_calls)), signs);
    if (!ratios.empty()) look_for_large_rise(cell, ratios, warm_up_calls, signs);
  }
  look_for_some_slower_calls(cell, after_warm_up(cell.process.samples.all(), warm_up_calls), signs);
  return signs;
}

std::pair<Trend, double> trend_of_times(const Series& times, double least_factor) {
  const Quarters quarters = medians_by_quarter(times);
  const double factor = quarters.back() / std::max(quarters.front(), 1.0);
  return {factor >= least_factor ? trend_of(times, quarters, least_factor - 1).trend : Trend::steady, factor};
}

}  // namespace heapsoak
