// The rules that a subject must get past when no part of it has been found to rise.
#include <fmt/core.h>

#include <cmath>

#include "analysis/measures.hpp"
#include "analysis/memory/judge_memory.hpp"
#include "analysis/memory/memory_case.hpp"
#include "base/median.hpp"

namespace heapsoak::rules {
namespace {

Part part_behind(const Finding& finding) {
  return finding.kind == FindingKind::leak            ? Part::live
         : finding.kind == FindingKind::fragmentation ? Part::held
         : finding.kind == FindingKind::growth        ? Part::resident
                                                      : finding.part;
}

// The parts say more than their sum, which also has the harness.
bool tells_of_growth(MemoryCase& it, const Course& course) {
  return course.limit && (course.part != Part::resident || it.course_of(Part::held) == nullptr);
}

double most_held(const MemoryCase& it) {
  return it.measured.resident.empty() ? 0 : std::max(it.size, it.measured.resident.back().value);
}

double room_left_to_noise(const MemoryCase& it) {
  return std::max(threshold::share_left_to_noise * most_held(it), threshold::held_growth);
}

// How far apart the last four fifths are, at the three counts of each from a quantile up. One may agree by
// luck.
double spread_at(double quantile, const Series& counts) {
  const std::size_t fifth = counts.size() / 5;
  const auto rank = static_cast<std::size_t>(quantile * static_cast<double>(fifth));
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  for (std::size_t later = 1; later < 5; ++later) {
    const std::span<const Point> own = std::span(counts).last(later * fifth).first(fifth);
    Series sorted(own.begin(), own.end());
    std::ranges::sort(sorted, {}, &Point::value);
    lowest = std::min(lowest, sorted[rank].value);
    highest = std::max(highest, sorted[std::min(rank + 2, fifth - 1)].value);
  }
  return highest - lowest;
}

// What has leaked is part of every later count, however low, and so lifts every quantile.
double steepest_leak_in(const Course& counts) {
  double slope = counts.limit->upper;
  for (const double quantile : {0.0, 0.25, 0.5, 0.75})
    slope = std::min(slope, 2 * spread_at(quantile, counts.series) / counts.length());
  const double start = counts.series.front().time;
  for (const Point& each : counts.series) {
    if (each.time - start >= counts.length() / 2) slope = std::min(slope, each.value / (each.time - start));
  }
  return slope;
}

// The verdict's bound is of bytes, so a count's is stated here.
void weigh_noise_in_count(MemoryCase& it, Course& course) {
  const double slope = steepest_leak_in(course);
  Measurement room = course.growth(slope);
  if (room.measured <= course.least_growth) return;
  const double usual = median_of(course.series, &Point::value).value();
  room.threshold = std::max(course.least_growth, threshold::share_left_to_noise * usual);
  if (room.measured <= room.threshold)
    return it.note(it.about_subject(fmt::format("{} swing too much to rule out a leak of under {} an hour.",
                                                course.title,
                                                format_count(std::llround(it.per_hour(slope).value_or(0))))),
                   room);
  it.doubt_about(
      course,
      fmt::format(
          "{} cannot be judged yet: their swings leave room for a leak of {} in this run, beside the usual {}.",
          course.title, format_count(std::llround(*room.measured)), format_count(std::llround(usual))),
      course.length(), room);
}

}  // namespace

void ceiling(MemoryCase& it) {
  if (!it.cell.workload.ceiling) return;
  const Measurement held{Unit::bytes, bytes_against_ceiling(it.cell),
                         static_cast<double>(*it.cell.workload.ceiling), Part::resident};
  it.is_below_ceiling = held.measured <= held.threshold;
  if (it.is_whole()) it.decide(it.is_below_ceiling ? Outcome::excuse : Outcome::note, held);
}

void raised_before(MemoryCase& it) {
  for (const Finding& raised : it.cell.process.state.standing) {
    Course* course = it.course_of(part_behind(raised));
    const bool is_its = it.subject.scope != Judged::Scope::program || raised.process == it.process;
    if (!is_its || course == nullptr || !course->limit || !(raised.growth_bytes_per_hour > 0) ||
        !(it.per_hour(1) > 0))
      continue;
    const auto has_outcome = [&](Outcome outcome) {
      return std::ranges::any_of(it.judgement.decisions, [&](const Decision& each) {
        return each.outcome == outcome && each.measurement.part == course->part &&
               (each.process == it.process || it.is_whole());
      });
    };
    if (has_outcome(Outcome::fail) || has_outcome(Outcome::excuse) || !it.trends.open_doubt.empty() ||
        it.is_below_ceiling || (!it.has_parts() && course->part != Part::shared))
      continue;
    const double slope = *raised.growth_bytes_per_hour / *it.per_hour(1);
    const Measurement rates{Unit::bytes_per_hour, it.per_hour(course->limit->upper),
                            raised.growth_bytes_per_hour, course->part};
    if (course->limit->upper < slope || ends_level(course->series, slope)) {
      it.pass(rates);
      continue;
    }
    Finding kept = raised;
    if (!std::exchange(kept.is_hidden_by_noise, true) && !kept.growth)
      kept.message = "Found earlier, and not ruled out by the noisier samples since: " + kept.message;
    it.fail(std::move(kept), rates);
    it.trends.memory = Trend::rising;
    course->is_settled = true;
  }
}

void slow_rise(MemoryCase& it) {
  for (Course& course : it.courses) {
    if (course.is_settled || !tells_of_growth(it, course) || !course.limit->steady) continue;
    const SteadyRise& rise = *course.limit->steady;
    // Shared memory is held to the size of all processes, of which a healthy one may be the largest.
    const double least =
        course.part == Part::shared
            ? std::min(course.least_growth, threshold::age_factor * threshold::outside_growth)
            : course.least_growth;
    Measurement growth = course.growth(rise.slope);
    growth.threshold = least / threshold::age_factor;
    if (growth.measured < growth.threshold) continue;
    const auto show = course.is_of_bytes() ? format_bytes : format_number;
    const double needed = 1.25 * course.least_growth / rise.slope;
    it.doubt_about(
        course,
        fmt::format(
            "{} rose steadily{}, by {} an hour. That is too little to judge so far, but would count at ten times its age.",
            course.title, rise.is_of_low_points ? " at the low points" : "",
            show(it.per_hour(rise.slope).value_or(0))),
        std::max(needed - course.length(), course.length() / 2), growth);
  }
}

// Their growth is measured over about the later half of each life.
void worker_turns(MemoryCase& it) {
  const std::optional<ProgramState>& program = it.cell.process.state.program;
  if (!program || !program->recycling || program->recycling->leaking_lives < threshold::fewest_failed_workers)
    return;
  const Recycling& workers = *program->recycling;
  if (!it.process.empty() && it.process != workers.name) return;
  const Series processes = series_of_figure(it.cell.process.samples.all(), &Sample::processes);
  const double at_once = processes.empty() ? 1 : std::max(1.0, processes.back().value - 1);
  const double most =
      2 * at_once * static_cast<double>(workers.growth_bytes) / static_cast<double>(workers.leaking_lives);
  for (Course& course : it.courses) {
    if (course.is_settled || !course.is_of_bytes() || !course.limit) continue;
    const auto [lowest, highest] =
        std::ranges::minmax(course.part == Part::held ? it.rest.held : course.series, {}, &Point::value);
    const double swing = highest.value - lowest.value;
    if (swing > most || course.limit->upper * course.length() <= room_left_to_noise(it)) continue;
    it.excuse({Unit::bytes, swing, most, course.part});
    const double slope = std::min(course.limit->upper, swing / course.length());
    course.limit = {.upper = slope, .sure = slope};
    course.is_settled = true;
  }
}

void noise(MemoryCase& it) {
  Course* noisiest = nullptr;
  for (Course& course : it.courses) {
    if (course.is_settled || !tells_of_growth(it, course)) continue;
    if (!course.is_of_bytes())
      weigh_noise_in_count(it, course);
    else if (noisiest == nullptr || course.limit->upper > noisiest->limit->upper)
      noisiest = &course;
  }
  if (noisiest == nullptr) return;
  Measurement room = noisiest->growth(noisiest->limit->upper);
  room.threshold = room_left_to_noise(it);
  if (room.measured <= room.threshold) return it.pass(room);
  // Against white noise the room shrinks with the root of the time.
  const double longer = std::clamp(std::pow(*room.measured / *room.threshold, 2), 1.5, threshold::age_factor);
  it.doubt_about(
      *noisiest,
      fmt::format(
          "{} cannot be judged yet: the noise leaves room for growth of {} in this run, beside the {} that it holds.",
          noisiest->title, format_bytes(*room.measured), format_bytes(most_held(it))),
      (longer - 1) * noisiest->length(), room);
}

// The programs of a cell may all grow at once, so their bounds add up.
void bound(MemoryCase& it) {
  const Course* resident = it.course_of(Part::resident);
  const double length = resident->length();
  if (length <= 0 || !it.ages_per_second) return;
  const bool sees_live_bytes = (!it.measured.live.empty() || (it.has_own_heap() && !it.runtime->uses_libc)) &&
                               (!it.has_own_heap() || !it.measured.runtime_room.empty());
  const double unseen =
      sees_live_bytes || !it.has_parts() ? 0 : threshold::share_of_unseen_room * most_held(it);
  double slope = 0;
  for (const Course& course : it.courses) {
    if (!course.is_of_bytes() || (!course.limit && &course != resident)) continue;
    // The rest of a few samples is bounded by the least that would have counted.
    const GrowthLimit limit =
        course.limit.value_or(GrowthLimit{0, course.least_growth / length, course.least_growth / length});
    const double least_seen =
        tells_of_growth(it, course) ? 1.5 * course.least_growth / threshold::age_factor : 0;
    const double wanted = std::max(limit.sure, limit.upper + std::max(least_seen, unseen) / length);
    slope = std::max(slope, std::min(wanted, std::max(1.1 * limit.upper, room_left_to_noise(it) / length)));
  }
  it.trends.growth_bound_bytes_per_hour =
      it.trends.growth_bound_bytes_per_hour.value_or(0) + *it.per_hour(slope);
  if (it.judgement.findings.empty()) it.pass({Unit::bytes_per_hour, it.per_hour(slope)});
}

void samples(TrendCase& it) {
  if (std::string cause = why_memory_is_unjudged(it.cell); !cause.empty()) {
    const std::span<const Sample> life = it.cell.process.samples.all();
    const Duration age(life.empty() ? 0 : life.back().time_ns - life.front().time_ns);
    it.doubt(std::move(cause), {}, to_seconds(std::max(it.cell.workload.warm_up.time, age)));
  }
}

}  // namespace heapsoak::rules
