// The rules about the heap that a language runtime keeps for itself.
#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "analysis/checks/advice.hpp"
#include "analysis/memory/batches.hpp"
#include "analysis/memory/collections.hpp"
#include "base/median.hpp"

namespace heapsoak::rules {
namespace {

Figure last_of(const MemoryCase& it, Figure Sample::*figure) {
  const Series series = series_of_figure(it.subject.samples, figure);
  return series.empty() ? Figure() : Figure(static_cast<std::int64_t>(series.back().value));
}

// A heap that has been emptied before, and is no fuller now than it was then, is judged by what stayed.
bool settle_as_batches(MemoryCase& it, Course& kept) {
  const Series troughs = troughs_of_batches(kept.series, kept.least_growth);
  if (troughs.empty()) return false;
  const std::optional<double> staying = slope_under_batches(kept.series, kept.least_growth);
  if (!staying && troughs.size() < threshold::fewest_collections) {
    it.doubt_about(
        kept, "Its runtime's heap has been emptied, and is filling again. A longer run will tell what stays.",
        kept.length(), kept.growth());
  } else if (!staying) {
    const Course under = course_of_collections({kept.part, kept.title, troughs, kept.least_growth});
    std::tie(kept.series, kept.trend, kept.limit) = std::tie(under.series, under.trend, under.limit);
    return false;
  } else {
    it.excuse({Unit::bytes, kept.series.back().value - troughs.back().value, std::nullopt, kept.part});
    kept.limit = {.upper = *staying, .sure = *staying};
  }
  return kept.is_settled = true;
}

// Requests in flight make a few readings so noisy that the detector finds no rise, though their slope shows
// one that would count. The heap's start can give that slope too, so the later ones must bear it out.
bool may_rise_in_noise(const Course& kept) {
  // A clear rise is left to `slow_rise`.
  if (kept.growth().measured < kept.least_growth || (kept.limit && kept.limit->steady)) return false;
  const auto level_of_quarter = [&](double quarter) {
    Series within = kept.series;
    std::erase_if(within, [&](const Point& each) {
      const double at = 4 * (each.time - kept.series.front().time) / kept.length();
      return at < quarter - 1 || at > quarter;
    });
    return median_of(within, &Point::value);
  };
  const std::optional<double> second = level_of_quarter(2);
  return second && level_of_quarter(4) >= *second + kept.least_growth / 2;
}

void judge_collected(MemoryCase& it, Course course, Grown what, Figure limit) {
  course.series = it.less_known(course.part, course.series);
  course.least_growth = it.least_beside_known(
      course.part,
      std::max(threshold::kept_heap_growth, it.cell.run.plan->min_growth * course.series.back().value));
  Course& kept = it.follow(course_of_collections(std::move(course)));
  if (kept.rises() && settle_as_batches(it, kept)) return;
  if (kept.trend.trend == Trend::steady && may_rise_in_noise(kept))
    return it.doubt_about(kept,
                          fmt::format("{} rose {}, which may be noise.", kept.title, it.span_of(kept.series)),
                          kept.length(), kept.growth());
  if (!kept.rises()) return it.leave_to_detector(kept);
  Finding* finding =
      it.report(kept, {FindingKind::off_heap_growth, it.figures_of(what, kept.series, kept.trend),
                       kept.series, kept.trend.slope, std::nullopt, limit});
  if (finding == nullptr) return;
  finding->part = kept.part;
  finding->advice = advice_on_part(kept.part, it);
}

// What is level with its garbage is level without. A rise may be garbage alone.
void judge_with_garbage(MemoryCase& it, std::size_t collections) {
  Course& used = it.follow(Part::runtime_heap, "Its runtime's heap",
                           series_of_figure(it.subject.samples, &Sample::runtime_used_bytes),
                           threshold::kept_heap_growth);
  const bool may_rise = used.rises() || (used.limit && used.limit->steady &&
                                         gain_of(used.series) > used.least_growth / threshold::age_factor);
  if (!used.series.empty() && !may_rise) return it.leave_to_detector(used);
  if (const std::string& cause = it.subject.group.heap_unread_because; !cause.empty() && used.series.empty())
    return it.doubt_about(used,
                          fmt::format("The heap of {} cannot be judged, since {}.", it.runtime->title, cause),
                          std::nullopt, used.growth());
  const double age = it.measured.resident.back().time;
  it.doubt_about(
      used,
      fmt::format("The heap of {} {}, and {} to tell growth from garbage.", it.runtime->title,
                  used.series.empty() ? "cannot be judged yet" : "rose " + it.span_of(used.series),
                  collections < threshold::fewest_collections
                      ? fmt::format("has had {} of the {} full collections that are needed", collections,
                                    threshold::fewest_collections)
                      : "has lately had no full collection"),
      age * static_cast<double>(threshold::fewest_collections) / static_cast<double>(collections + 1),
      used.growth());
}

}  // namespace

// It touches what it has set aside bit by bit, whatever it keeps. The case has taken that out of the rest
// already.
void runtime_room(MemoryCase& it) {
  if (!it.has_parts() || gain_of(it.measured.runtime_room) <= 0) return;
  it.excuse({Unit::bytes, gain_of(it.measured.runtime_room), std::nullopt, Part::anonymous});
}

void runtime_heap(MemoryCase& it) {
  if (!it.has_parts() || !it.has_own_heap() || it.measured.resident.empty()) return;
  if (it.measured.runtime_room.empty()) {
    const std::string& cause = it.subject.group.heap_unread_because;
    if (!cause.empty() && !takes_objects_from_malloc(it.cell, *it.runtime))
      it.note(it.about_subject(
          fmt::format("The heap of {} is judged by its resident size, with its garbage, since {}.",
                      it.runtime->title, cause)));
    return;
  }
  Series kept = series_of_readings(it.subject.samples, &Sample::runtime_heap_bytes);
  if (!is_enough_to_judge(kept, it.measured.resident)) return judge_with_garbage(it, kept.size());
  // Most of that is from malloc, and may have been found there.
  const Series external = series_of_readings(it.subject.samples, &Sample::runtime_external_bytes);
  if (!it.judgement.has(FindingKind::leak) && external.size() == kept.size())
    kept = less_multiple_of(kept, -1, external);
  judge_collected(it, {Part::runtime_heap, "Its runtime's heap", kept}, Grown::runtime_heap,
                  2 * gain_of(external) < gain_of(kept) || it.judgement.has(FindingKind::leak)
                      ? last_of(it, &Sample::runtime_heap_limit_bytes)
                      : Figure());
}

void class_metadata(MemoryCase& it) {
  const Series classes = series_of_readings(it.subject.samples, &Sample::class_metadata_bytes);
  if (!it.has_parts() || !is_enough_to_judge(classes, it.measured.resident)) return;
  judge_collected(it, {Part::class_metadata, "Its class metadata", classes}, Grown::class_metadata,
                  last_of(it, &Sample::class_metadata_limit_bytes));
}

}  // namespace heapsoak::rules
