// The rules about what the allocator holds, and about the rest of the resident size.
#include <fmt/core.h>

#include <cmath>

#include "allocators/list.hpp"
#include "analysis/memory/memory_case.hpp"
#include "analysis/trend/observations.hpp"

namespace heapsoak::rules {
namespace {

bool knows_heap(const MemoryCase& it) {
  return it.has_parts() && it.is_counted() && !it.rest.held.empty() && !it.measured.peak_live.empty();
}

bool holds_less_than(const MemoryCase& it, const Series& live) {
  return !it.measured.held.empty() && !live.empty() && it.measured.held.back().value <= live.back().value;
}

// For one that holds less than `live`.
bool would_fit_if_touched(const MemoryCase& it, const Series& live) {
  return it.cell_bytes + live.back().value - it.measured.held.back().value <=
         static_cast<double>(memory_limit_of(it.cell));
}

bool has_settled(MemoryCase& it, Part part) {
  const Course* course = it.course_of(part);
  return course != nullptr && course->is_settled;
}

bool has_accounted_for_held(MemoryCase& it) {
  return has_settled(it, Part::live) || it.excused_share(Part::live) != nullptr;
}

bool peak_rises(const MemoryCase& it) {
  return it.detect(it.measured.peak_live, threshold::outside_growth).trend == Trend::rising;
}

// Empty if its pages in use may be rising. On a busy machine the allocator is seldom asked for those.
Series waiting_pages(const MemoryCase& it) {
  const Series& active = it.measured.active;
  const Trend trend = it.detect(active, threshold::held_growth).trend;
  const bool is_dense = 10 * active.size() >= 9 * it.rest.held.size();
  const double most = std::ranges::max(active, {}, &Point::value).value;
  if ((!is_dense || trend == Trend::inconclusive) && !it.measured.peak_live.empty() &&
      10 * active.back().time > 9 * it.rest.held.back().time &&
      most <= threshold::cost_of_a_live_byte * it.measured.peak_live.back().value) {
    Series waiting = it.rest.held;
    for (Point& point : waiting) point.value -= most;
    return waiting;
  }
  return trend == Trend::steady ? less_multiple_of(it.rest.held, 1, active) : Series();
}

// An allocator that is late to reuse a batch that was freed makes room for the next, and that climb is a
// step.
bool may_hold_one_more_batch(const MemorySeries& measured, const TrendResult& held) {
  const Series& sizes = measured.held;
  const auto start = std::ranges::lower_bound(sizes, held.fitted_from, {}, &Point::time);
  if (start - sizes.begin() <= std::ssize(sizes) / 2) return false;
  const double beyond_earlier_top =
      sizes.back().value - std::ranges::max(std::span(sizes.begin(), start), {}, &Point::value).value;
  return beyond_earlier_top < trend::deepest_fall(std::span(measured.live).subspan(measured.live.size() / 2));
}

}  // namespace

void decay(MemoryCase& it) {
  const KnownAllocator* known = find_known_allocator(it.cell.allocator.base);
  const Series& active = it.measured.active;
  if (known == nullptr || active.empty() || !it.has_parts() || it.rest.held.empty()) return;
  const std::span<const Sample> life = it.cell.process.samples.all();
  if (Duration(life.back().time_ns - life.front().time_ns) >= std::chrono::seconds(known->settling_seconds) ||
      holds_less_than(it, it.measured.peak_live))
    return;
  const Series waiting = waiting_pages(it);
  if (waiting.empty()) return;
  const bool shows = it.resident.trend != Trend::steady &&
                     it.detect(it.rest.held, threshold::held_growth).trend != Trend::steady;
  it.excuse(
      {Unit::bytes, std::max(0.0, gain_of(waiting)), std::nullopt, Part::held},
      !shows || !it.judgement.findings.empty()
          ? ""
          : fmt::format(
                "Only freed pages that {} has yet to give back have grown. A run of a minute judges those too.",
                it.cell.allocator.base));
  if (!has_accounted_for_held(it)) it.account_for(waiting);
  it.rest.held = held_at_last_value(it.rest.held, waiting);
}

// It can come to hold no more than it has allocated.
void array(MemoryCase& it) {
  const Series& live = it.measured.live;
  if (!knows_heap(it) || !holds_less_than(it, live) || has_settled(it, Part::live) || peak_rises(it)) return;
  Course course{Part::held,
                it.gauge.held,
                it.rest.held,
                std::max(it.least_growth, threshold::held_growth),
                it.detect(it.rest.held, threshold::held_growth),
                limit_growth(it.rest.held)};
  if (course.trend.trend != Trend::rising &&
      course.trend.slope.value_or(0) * course.length() < course.least_growth / threshold::age_factor)
    return;
  Course& held = it.follow(std::move(course));
  const double untouched = live.back().value - it.measured.held.back().value;
  const std::string rose =
      fmt::format("{} rose {}, as more of the blocks that are already allocated gets touched.", it.gauge.size,
                  it.span_of(it.measured.resident));
  it.account_for(held.series);
  if (!would_fit_if_touched(it, live)) {
    if (!held.rises()) return it.leave_to_detector(held);
    it.report(held, {FindingKind::growth,
                     it.figures_of(it.gauge.grown, it.measured.resident, held.trend, GrowthCause::array),
                     it.measured.resident, held.trend.slope, untouched});
    return;
  }
  held.is_settled = true;
  it.excuse({Unit::bytes, gain_of(held.series), live.back().value, Part::held},
            gain_of(held.series) <= threshold::noted_bytes
                ? ""
                : it.about_subject(fmt::format("{} That ends at {}, within its memory limit.", rose,
                                               format_bytes(it.measured.resident.back().value + untouched))));
}

// An allocator may keep what its peak of live bytes needed, so only growth beyond that is its own.
void fragmentation(MemoryCase& it) {
  if (!knows_heap(it) || it.course_of(Part::held) != nullptr) return;
  const MemorySeries& measured = it.measured;
  const bool buffers_grow = it.judgement.has(FindingKind::leak) && !measured.live_blocks.empty() &&
                            std::abs(gain_of(measured.live_blocks)) < threshold::leaked_blocks;
  const double cost = buffers_grow ? threshold::cost_of_a_moving_byte : threshold::cost_of_a_live_byte;
  const TrendResult held = it.detect(it.rest.held, threshold::held_growth);
  Course& excess =
      it.follow(Part::held, it.gauge.held, less_multiple_of(it.rest.held, cost, measured.peak_live),
                threshold::held_growth);
  if (held.trend != Trend::rising || !excess.rises() || holds_less_than(it, measured.peak_live)) {
    it.pass(excess.growth());
    excess.is_settled = has_accounted_for_held(it);
    // The moves of a peak, times their cost, are no noise of the allocator's.
    for (const std::optional<GrowthLimit>& of_all :
         {limit_growth(it.rest.held), limit_growth_of_tops(it.rest.held)}) {
      if (of_all && (!excess.limit || of_all->upper < excess.limit->upper)) excess.limit = of_all;
    }
    return;
  }
  if (!has_accounted_for_held(it)) it.account_for(it.rest.held);
  if (may_hold_one_more_batch(measured, held)) {
    return it.doubt_about(
        excess,
        fmt::format("{} rose lately, by less than the live bytes swing. A longer run will tell "
                    "whether that goes on.",
                    it.gauge.held),
        excess.length(), excess.growth());
  }
  if (it.is_whole()) it.trends.lines.held = fit_line(measured.held, held);
  const double live_slope = std::max(0.0, detect_trend(measured.peak_live).slope.value_or(0));
  TrendResult beyond = held;
  beyond.slope = std::max(0.0, *held.slope - live_slope);
  const Series waste = less_multiple_of(measured.held, 1, measured.live);
  it.report(excess, {FindingKind::fragmentation, it.figures_of(Grown::waste, waste, beyond), measured.held,
                     beyond.slope});
}

void resident_size(MemoryCase& it) {
  const bool is_reduced = it.rest.resident != it.measured.resident;
  Course& rest = is_reduced
                     ? it.follow(Part::resident, it.gauge.size, it.rest.resident, threshold::held_growth)
                     : it.follow({Part::resident, it.gauge.size, it.rest.resident,
                                  std::max(it.least_growth, threshold::held_growth), it.resident});
  if (!rest.rises()) {
    const auto [lowest, highest] = rest.series.empty() ? std::ranges::minmax_result<Point>{}
                                                       : std::ranges::minmax(rest.series, {}, &Point::value);
    // However few its samples, there is nothing left to judge.
    if (is_reduced && highest.value - lowest.value < rest.least_growth) return it.pass(rest.growth());
    return it.leave_to_detector(rest);
  }
  const std::string rose =
      fmt::format("{} rose {}, and keeps rising", it.gauge.size, it.span_of(it.measured.resident));
  const auto report = [&](GrowthCause cause, double bytes = 0) {
    GrowthFigures figures = it.figures_of(it.gauge.grown, rest.series, rest.trend, cause);
    figures.is_remainder = is_reduced;
    figures.cause_bytes = bytes;
    it.report(rest, {FindingKind::growth, figures, it.measured.resident, rest.trend.slope});
  };
  const bool is_doubtful = std::ranges::count(it.judgement.doubts, Claim::level, &Doubt::claim) > 0;
  if (it.detect(it.measured.swapped, threshold::held_growth).trend == Trend::rising)
    return report(GrowthCause::swapping, it.measured.swapped.back().value);
  if (!it.has_parts()) return report(GrowthCause::passing_processes);
  if (!knows_heap(it) || it.measured.live.empty()) return report(GrowthCause::uncounted);
  if (peak_rises(it) && !is_doubtful) return report(GrowthCause::peak);
  if (holds_less_than(it, it.measured.peak_live) &&
      (peak_rises(it) || !would_fit_if_touched(it, it.measured.peak_live)) &&
      it.detect(it.rest.held, threshold::held_growth).trend == Trend::rising)
    return report(GrowthCause::touching);
  it.doubt_about(rest, rose + ", but no part of it rises clearly yet. A longer run will tell which.",
                 rest.length(), rest.growth());
}

}  // namespace heapsoak::rules
