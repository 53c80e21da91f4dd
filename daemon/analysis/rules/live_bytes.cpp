// The rules about what a program has allocated and not freed.
#include <fmt/core.h>

#include "analysis/checks/finding_sites.hpp"
#include "analysis/frames.hpp"
#include "analysis/memory/batches.hpp"
#include "analysis/memory/collections.hpp"
#include "analysis/memory/memory_case.hpp"
#include "analysis/trend/forecast.hpp"
#include "base/median.hpp"

namespace heapsoak::rules {
namespace {

// A compiler and a collector allocate in their own time, so only what matters to the whole counts there.
bool has_runtime_in_malloc(const MemoryCase& it) { return it.has_own_heap() && it.runtime->uses_libc; }

double least_leak(const MemoryCase& it) {
  return has_runtime_in_malloc(it) ? std::max(it.least_growth, threshold::outside_growth)
                                   : it.laxity() * threshold::leaked_bytes;
}

bool is_young_and_watched(const CellRecord& cell) {
  const ProcessState& state = cell.process.state;
  return cell.workload.traits.is_only_watched && state.program &&
         std::chrono::milliseconds(state.program->earlier_age_ms + state.latest.age) <
             threshold::time_to_fill_thread_cache;
}

// Counts are exact, so growth far below `min_growth` is a leak too if it never gives anything back. Where
// blocks of many sizes come and go, their bytes also creep by chance and by rounding; their number does not.
Course& follow_live_bytes(MemoryCase& it) {
  const Series live = it.less_known(Part::live, it.measured.live);
  const Series& blocks = it.measured.live_blocks;
  const double min_growth = it.cell.run.plan->min_growth;
  const bool has_known_part = it.excused_share(Part::live) != nullptr;
  const bool never_falls =
      std::ranges::is_sorted(std::span(it.measured.live).subspan(live.size() / 4), {}, &Point::value) ||
      (has_known_part && floor_climbs(live));
  const double least = it.least_beside_known(
      Part::live,
      std::max(least_leak(it), is_young_and_watched(it.cell) && !never_falls ? threshold::thread_cache : 0));
  const TrendResult bytes = detect_trend(live, {min_growth, least});
  if (it.is_whole() && !has_known_part) it.trends.lines.live = fit_line(live, bytes);
  it.blocks_creep = !has_runtime_in_malloc(it) && !has_known_part && floor_climbs(blocks) &&
                    detect_trend(blocks, {0, it.laxity() * threshold::leaked_blocks}).trend == Trend::rising;
  const bool counts_at_any_size = never_falls || (it.blocks_creep && floor_climbs(live));
  return it.follow(
      {.part = Part::live,
       .title = "Live bytes",
       .series = live,
       .least_growth =
           counts_at_any_size ? least : std::max(least, min_growth * *median_of(live, &Point::value)),
       .trend = bytes.trend != Trend::rising && counts_at_any_size ? detect_trend(live, {0, least}) : bytes},
      has_known_part ? Series() : it.measured.lowest_live);
}

// Null if there is nothing left to judge. Every lap of a trace ends with the same blocks live.
Course* open_live_bytes(MemoryCase& it) {
  if (!it.has_parts() || it.measured.live.empty() || it.cell.workload.makes_laps()) return nullptr;
  Course* live = it.course_of(Part::live);
  if (live == nullptr) live = &follow_live_bytes(it);
  return live->is_settled ? nullptr : live;
}

// What the allocator holds for those bytes is left to the rule of fragmentation.
void settle(MemoryCase& it, Course& live) {
  live.is_settled = true;
  if (it.has_garbage_in_malloc || it.excused_share(Part::live) != nullptr) return;
  const Series& held = it.measured.held;
  // Of a large program on a busy machine, only the last samples may have their parts.
  const bool is_known = !held.empty() && held.back().time - held.front().time > 0.9 * live.length();
  it.account_for(is_known ? held : held.empty() || live.rises() ? it.measured.resident : live.series);
}

Measurement amount_of_live(double bytes) { return {Unit::bytes, bytes, std::nullopt, Part::live}; }

// A small leak hides in the sum beside a cache. But its site gains half of its bytes in the later half of a
// life, and that of a nearly full cache far less. Smaller sites have too few samples to tell.
std::string doubt_about_steady_site(const MemoryCase& it, const Series& live) {
  const double later_share = 1 - live[live.size() / 2].value / live.back().value;
  const double least_growth = std::max(live.back().value / 100, it.laxity() * threshold::leaked_bytes);
  for (const Site& site : growing_sites(it.cell, SiteKind::heap, it.process).value_or(std::vector<Site>{})) {
    const auto growth = static_cast<double>(site.growth_bytes);
    if (growth > least_growth &&
        growth > std::max(0.25, 1.75 * later_share) * static_cast<double>(site.live_bytes))
      return fmt::format(
          " But those from {} rise as fast as ever. A longer run will tell whether that is a leak.",
          first_own_frame(site.frames));
  }
  return "";
}

// Samples that are almost in step with a cycle of calls drift up its whole height, but not above its peak.
bool may_be_in_step_with_cycle(const MemoryCase& it, const Course& live) {
  const Series& lows = it.measured.lowest_live;
  const Series& peaks = it.measured.peak_live;
  if (!it.has_calls() || lows.empty() || peaks.empty()) return false;
  const auto since_fit = [&](const Series& series) {
    return std::span(std::ranges::lower_bound(series, live.trend.fitted_from, {}, &Point::time),
                     series.end());
  };
  const std::span<const Point> judged = since_fit(lows);
  const std::size_t third = judged.size() / 3;
  if (third == 0 || since_fit(peaks).empty()) return false;
  const auto lowest = [](std::span<const Point> part) {
    return std::ranges::min(part, {}, &Point::value).value;
  };
  const double slight = live.trend.slope.value_or(0) * (judged.back().time - judged.front().time) / 4;
  return lowest(judged.last(third)) - lowest(judged.first(third)) < slight &&
         peaks.back().value - since_fit(peaks).front().value < slight;
}

}  // namespace

// What dead objects keep from malloc goes with them, so the low point after each collection is what counts.
void runtime_garbage(MemoryCase& it) {
  if (!it.has_parts() || !has_runtime_in_malloc(it) || it.measured.live.empty()) return;
  const Series floors = floors_between_collections(it.subject.samples, it.subject.counts);
  if (!is_enough_to_judge(floors, it.measured.live)) return;
  const double garbage =
      std::ranges::max(less_multiple_of(it.measured.live, 1, floors), {}, &Point::value).value;
  if (garbage < least_leak(it) / threshold::age_factor) return;
  // Then it explains little, and the samples between collections tell more.
  if (gain_of(floors) > garbage && gain_of(floors) > gain_of(it.measured.live) / 2) return;
  it.excuse(amount_of_live(garbage));
  if (it.excused_share(Part::live) == nullptr) it.account_for(it.measured.held);
  it.has_garbage_in_malloc = true;
  // The allocator comes to hold that much more, as collections get fewer.
  Series room = it.rest.held;
  for (Point& point : room)
    point.value = std::clamp(point.value - it.rest.held[room.size() / 4].value, 0.0, garbage);
  it.rest.held = held_at_last_value(it.rest.held, room);
  it.measured.live = floors;
  it.follow(course_of_collections({Part::live, "Live bytes", it.less_known(Part::live, floors),
                                   it.least_beside_known(Part::live, least_leak(it))}));
}

void batch(MemoryCase& it) {
  Course* course = open_live_bytes(it);
  if (course == nullptr) return;
  const Series& live = course->series;
  const double least = it.laxity() * threshold::leaked_bytes;
  const double peak = std::ranges::max(live, {}, &Point::value).value;
  const double rise = peak - live.front().value;
  if (rise < least || course->length() <= 0) return;
  const std::optional<ProgramState>& program = it.cell.process.state.program;
  const std::optional<double> left = program ? program->bytes_left_at_exit.number() : std::nullopt;
  const bool was_freed = left && was_freed_before_exit(live, *left);
  // What has stayed is all that can be a leak.
  const std::optional<double> staying =
      was_freed ? *left / course->length() : slope_under_batches(live, least);
  if (!staying ||
      (!was_freed && course->limit && course->limit->steady && course->limit->steady->is_of_low_points))
    return;
  it.excuse(amount_of_live(rise),
            was_freed ? it.about_subject(fmt::format(
                            "Live bytes rose to {}, and the program freed all but {} before it exited.",
                            format_bytes(peak), format_bytes(*left)))
                      : "");
  course->limit = {.upper = *staying, .sure = *staying};
  settle(it, *course);
}

// As a cache does that misses ever less often. That is no leak, and is a pass once little is left to fill.
void cache(MemoryCase& it) {
  Course* course = open_live_bytes(it);
  if (course == nullptr || course->trend.trend == Trend::steady || course->trend.last_step) return;
  const Series& live = course->series;
  const std::optional<Forecast> forecast = Forecast::of(live, it.work());
  const double chance = forecast ? forecast->chance_of_ceiling() : 0;
  if (chance <= 0.5) return;
  const double ceiling = forecast->final_value();
  const bool is_full = chance > threshold::chance_of_full_cache &&
                       gain_of(live) > threshold::share_of_full_cache * (ceiling - live.front().value);
  const std::string doubt =
      is_full ? doubt_about_steady_site(it, live) : " A longer run will tell whether they stop there.";
  const std::string text =
      fmt::format("Live bytes rose {}, ever more slowly, as a cache does that is full at about {}.",
                  it.span_of(live), format_bytes(std::max(ceiling, live.back().value)));
  if (doubt.empty()) it.excuse(amount_of_live(gain_of(live)), it.about_subject(text));
  if (!doubt.empty()) it.doubt_about(*course, text + doubt, course->length(), course->growth());
  settle(it, *course);
}

void filled_container(MemoryCase& it) {
  Course* live = open_live_bytes(it);
  if (live == nullptr || !filling_has_stopped(live->trend, it.measured.held_where_counted)) return;
  it.excuse(amount_of_live(gain_of(live->series)));
  settle(it, *live);
}

void runtime_tables(MemoryCase& it) {
  Course* live = open_live_bytes(it);
  if (live == nullptr || !has_runtime_in_malloc(it) ||
      (!live->rises() && !(live->limit && live->limit->steady)))
    return;
  TrendResult heap = it.detect(it.measured.outside, threshold::outside_growth);
  if (heap.trend != Trend::rising)
    heap = detect_trend(series_of_readings(it.subject.samples, &Sample::runtime_heap_bytes),
                        {0, threshold::kept_heap_growth});
  if (heap.trend != Trend::rising || live->trend.slope >= threshold::runtime_tables * *heap.slope) return;
  Measurement amount = live->growth();
  amount.threshold = threshold::runtime_tables * *heap.slope * live->length();
  it.excuse(amount);
  settle(it, *live);
}

void leak(MemoryCase& it) {
  Course* course = open_live_bytes(it);
  if (course == nullptr) return;
  const Series& live = it.excused_share(Part::live) != nullptr ? course->series : it.measured.live;
  const Series& blocks = it.measured.live_blocks;
  const TrendResult& trend = course->trend;
  if (course->rises() && may_be_in_step_with_cycle(it, *course)) {
    it.doubt_about(
        *course,
        "Live bytes rose from sample to sample, but neither their low points nor their peak did. The "
        "samples may be in step with a cycle.",
        course->length(), course->growth());
  } else if (course->rises()) {
    const GrowthCause cause = trend.last_step ? GrowthCause::steps : GrowthCause::none;
    it.report(*course,
              {FindingKind::leak, it.figures_of(Grown::live_bytes, live, trend, cause), live, trend.slope});
  } else if (it.blocks_creep && trend.trend != Trend::falling && trend.slope_high.value_or(0) > 0) {
    const bool has_rate = trend.slope_low > 0;
    it.report(*course, {FindingKind::leak,
                        has_rate ? it.figures_of(Grown::live_bytes, live, trend)
                                 : it.figures_of(Grown::live_blocks, blocks, {}),
                        live, has_rate ? trend.slope : std::nullopt});
  } else {
    return;
  }
  settle(it, *course);
}

void low_points(MemoryCase& it) {
  Course* live = open_live_bytes(it);
  if (live == nullptr) return;
  if (!live->limit || !live->limit->steady || !live->limit->steady->is_of_low_points)
    return it.leave_to_detector(*live);
  const SteadyRise& rise = *live->limit->steady;
  const double share =
      std::ranges::is_sorted(rise.levels, {}, &Point::value) ? 0 : it.cell.run.plan->min_growth;
  live->least_growth = std::max({it.least_beside_known(Part::live, least_leak(it)),
                                 threshold::low_point_growth, share * rise.levels.back().value});
  if (rise.slope * live->length() < live->least_growth) return it.leave_to_detector(*live);
  // The sawtooth's own slope says nothing.
  it.resident = {};
  it.report(*live, {FindingKind::leak, it.figures_of(Grown::low_points, rise.levels, {.slope = rise.slope}),
                    rise.levels, rise.slope});
  settle(it, *live);
}

}  // namespace heapsoak::rules
