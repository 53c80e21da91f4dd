#include "analysis/memory/memory_case.hpp"

#include <fmt/core.h>

#include <cmath>

#include "allocators/list.hpp"
#include "analysis/checks/advice.hpp"
#include "analysis/kinds/process.hpp"
#include "analysis/measures.hpp"
#include "analysis/memory/batches.hpp"
#include "analysis/memory/outlook.hpp"
#include "analysis/memory/unseen_garbage.hpp"
#include "base/median.hpp"

namespace heapsoak {
namespace {

Series live_with_headers(const MemoryCase& it) {
  const KnownAllocator* known = find_known_allocator(it.cell.allocator.base);
  if (known == nullptr || it.measured.live_blocks.empty()) return it.measured.live;
  return less_multiple_of(it.measured.live, -known->header_bytes, it.measured.live_blocks);
}

// A leak may not show in the resident size yet, and may cost more there than its own size.
void add_pace(const MemoryCase& it, const Rising& rising, Finding& finding) {
  const double slope = *rising.slope;
  const bool costs_more =
      !rising.own_limit && it.resident.trend == Trend::rising && it.resident.slope > 1.05 * slope;
  const bool adds_headers =
      rising.kind == FindingKind::leak && !costs_more && &rising.series == &it.measured.live;
  const Series with_headers = adds_headers ? live_with_headers(it) : rising.series;
  const double taken = slope * std::max(1.0, gain_of(with_headers) / std::max(1.0, gain_of(rising.series)));
  const bool takes_more = taken > 1.05 * slope;
  if (costs_more || takes_more)
    finding.growth->cost_bytes_per_hour = it.per_hour(costs_more ? *it.resident.slope : taken);
  add_outlook(finding, it.cell,
              {costs_more ? it.measured.resident : with_headers, it.work(),
               costs_more   ? *it.resident.slope
               : takes_more ? taken
                            : slope,
               rising.most_further_bytes, rising.own_limit.number()},
              it.cell_bytes, *it.ages_per_second);
}

// The detector may take a fall for a restart, and judge one batch alone. A process's life has no restart.
void look_under_batches(Course& course) {
  const std::optional<TrendOfTroughs> troughs =
      course.rises() ? trend_under_batches(course.series, course.trend, course.least_growth) : std::nullopt;
  if (!troughs) return;
  const double pace = std::exchange(course.trend, troughs->trend).slope.value_or(0);
  // Low points that rise as fast as a batch lie inside one.
  if (course.limit && course.limit->steady && course.limit->steady->is_of_low_points &&
      course.limit->steady->slope * threshold::batch_pace_factor < pace)
    return;
  course.limit = {
      .likely = std::max(0.0, *course.trend.slope), .upper = troughs->steepest, .sure = troughs->steepest};
}

}  // namespace

Measurement Course::growth(std::optional<double> slope) const {
  return {is_of_bytes() ? Unit::bytes : Unit::count, slope ? std::optional(*slope * length()) : std::nullopt,
          least_growth, part};
}

MemoryCase::MemoryCase(const CellRecord& record, TrendJudgement& result, Judged whose, const Gauge& by)
    : Ruling{record, result, whose.scope == Judged::Scope::program ? whose.group.name : ""},
      trends(result),
      subject(std::move(whose)),
      runtime(runtimes::find_runtime(subject.group.runtime)),
      gauge(by),
      measured(gauge.series(subject.samples, subject.counts)),
      ages_per_second(call_rate(subject.samples)) {
  // Release 0.2.0 stored a heap without its room, which is then all that is outside the allocator.
  if (measured.runtime_room.empty() && !measured.files.empty() &&
      !series_of_figure(subject.samples, &Sample::runtime_heap_bytes).empty())
    measured.runtime_room = measured.outside;
  measured.resident = held_at_last_value(measured.resident, measured.runtime_room);
  rest = {measured.resident, measured.held, held_at_last_value(measured.outside, measured.runtime_room)};
  size = median_of(measured.resident, &Point::value).value_or(0);
  least_growth = cell.run.plan->min_growth * size;
  resident = detect(measured.resident, threshold::held_growth);
  if (!measured.resident.empty()) cell_bytes = measured.resident.back().value;
  if (!measured.unmapped_shared.empty()) cell_bytes += measured.unmapped_shared.back().value;
}

const KnownShare* MemoryCase::excused_share(Part part) const {
  const auto found = known_shares.find(part);
  return found != known_shares.end() && found->second.is_clear() ? &found->second : nullptr;
}

Series MemoryCase::less_known(Part part, const Series& series) const {
  const KnownShare* share = excused_share(part);
  return share != nullptr ? less_multiple_of(series, 1, share->changes) : series;
}

double MemoryCase::least_beside_known(Part part, double least) const {
  const KnownShare* share = excused_share(part);
  return share != nullptr ? std::max(least, share->error) : least;
}

TrendResult MemoryCase::detect(const Series& series, double least_bytes) const {
  return detect_trend(series, {.min_growth = 0, .min_absolute_growth = std::max(least_growth, least_bytes)});
}

Course& MemoryCase::follow(Part part, std::string_view title, Series series, double least_bytes) {
  series = less_known(part, series);
  least_bytes = least_beside_known(part, least_bytes);
  const TrendResult trend = detect(series, least_bytes);
  return follow({part, title, std::move(series), std::max(least_growth, least_bytes), trend});
}

Course& MemoryCase::follow(Course course, std::span<const Point> lows) {
  if (!course.limit) course.limit = limit_growth(course.series, lows);
  look_under_batches(course);
  // The error of sampling wanders, and so looks like a steady rise.
  if (const KnownShare* share = excused_share(course.part);
      share != nullptr && course.limit && course.length() > 0) {
    const double blur = share->error / course.length();
    if (course.limit->steady && course.limit->steady->slope < blur) course.limit->steady.reset();
    course.limit->sure = std::max(course.limit->sure, course.limit->upper + blur);
  }
  return courses.emplace_back(std::move(course));
}

Course* MemoryCase::course_of(Part part) {
  const auto found = std::ranges::find(courses, part, &Course::part);
  return found != courses.end() ? &*found : nullptr;
}

void MemoryCase::account_for(const Series& part) { rest.resident = held_at_last_value(rest.resident, part); }

bool MemoryCase::is_explained_by_ceiling(const Course& course, const Measurement& measurement) {
  // Too few samples are no more evidence below a ceiling than above it.
  if (!is_below_ceiling || !course.is_of_bytes() || !resident.slope) return false;
  const std::string text = fmt::format(
      "It holds {}. Growth is expected up to its ceiling of {}, and is not judged.",
      format_bytes(bytes_against_ceiling(cell)), format_bytes(static_cast<double>(*cell.workload.ceiling)));
  excuse(measurement, std::ranges::count(judgement.notes, text) == 0 ? text : "");
  return true;
}

Finding* MemoryCase::report(Course& course, const Rising& rising) {
  course.is_settled = true;
  const Measurement growth = course.growth(rising.slope);
  if (is_explained_by_ceiling(course, growth) || doubt_as_unseen_garbage(*this, course, rising))
    return nullptr;
  if (const auto known = known_shares.find(course.part);
      known != known_shares.end() && !known->second.is_clear() &&
      gain_of(known->second.rest) < 2 * known->second.error) {
    doubt_about(
        course,
        fmt::format("{} rose {}, and too few stacks were sampled to tell whether that is at a known site.",
                    course.title, span_of(course.series)),
        2 * course.length(), growth);
    return nullptr;
  }
  if (may_be_freed_at_exit(cell, rising.kind)) {
    trends.open_doubt = about_subject(fmt::format(
        "{} rose until it exited, and whether it then freed its blocks cannot be seen from outside. "
        "`heapsoak exec` can tell.{}",
        course.title, what_piles_up(cell)));
    doubt(trends.open_doubt, growth);
    return nullptr;
  }
  Finding finding{.kind = rising.kind,
                  .advice = advice_for(rising.kind, cell, subject.group.runtime),
                  .runtime = subject.group.runtime,
                  .growth_bytes_per_call = has_calls() ? rising.slope : std::nullopt,
                  .growth_bytes_per_hour = per_hour(rising.slope),
                  .growth = rising.figures};
  // A forecast of the rest alone would be too kind.
  const bool has_known_bytes = std::ranges::any_of(known_shares, [](const auto& each) {
    return each.first < Part::descriptors && each.second.is_clear();
  });
  if (finding.growth_bytes_per_hour > 0 && !has_known_bytes) add_pace(*this, rising, finding);
  if (const auto& program = cell.process.state.program; program && rising.kind == FindingKind::leak) {
    finding.growth->piles = program->piles;
    finding.growth->piles_span_ms = program->piles_span_ms;
  }
  trends.memory = Trend::rising;
  return &fail(std::move(finding), growth);
}

void MemoryCase::doubt_about(Course& course, std::string text, std::optional<double> more_ages,
                             const Measurement& measurement) {
  course.is_settled = true;
  if (is_explained_by_ceiling(course, measurement)) return;
  std::optional<double> seconds;
  if (more_ages > 0 && ages_per_second > 0) {
    seconds = *more_ages / *ages_per_second;
    text += has_calls() ? fmt::format(" It needs about {} more calls, or {}.",
                                      format_number(std::ceil(*more_ages)), format_seconds(*seconds))
                        : fmt::format(" It needs about {} more.", format_seconds(*seconds));
  }
  doubt(about_subject(std::move(text)), measurement, seconds);
}

void MemoryCase::leave_to_detector(Course& course) {
  if (course.trend.trend != Trend::inconclusive) return pass(course.growth());
  doubt_about(course, fmt::format("{} cannot be judged yet: {}.", course.title, course.trend.reason),
              course.trend.more_time_needed, course.growth());
}

std::optional<double> MemoryCase::per_hour(std::optional<double> per_age) const {
  if (!per_age || !ages_per_second) return std::nullopt;
  return *per_age * *ages_per_second * 3600;
}

GrowthFigures MemoryCase::figures_of(Grown what, const Series& series, const TrendResult& trend,
                                     GrowthCause cause) const {
  GrowthFigures figures{.what = what, .is_of_all_processes = !has_parts(), .cause = cause};
  if (series.empty()) return figures;
  TrendResult fitted = trend;
  if (fitted.fitted_to <= fitted.fitted_from) {
    fitted.fitted_from = series.front().time;
    fitted.fitted_to = series.back().time;
  }
  const double last = series.back().value;
  // Sites are told over about the later half, so the stretch takes that in if the rate holds for it.
  const Point& middle = *std::ranges::lower_bound(series, 0.4 * series.back().time, {}, &Point::time);
  const double expected = trend.slope.value_or(0) * (series.back().time - middle.time);
  if (std::abs(last - middle.value - expected) < expected / 10)
    fitted.fitted_from = std::min(fitted.fitted_from, middle.time);
  double ages = series.back().time - series.front().time;
  figures.from = series.front().value;
  figures.to = last;
  if (const std::optional<FittedLine> line = trend.slope > 0 ? fit_line(series, fitted) : std::nullopt) {
    const double gain = line->to.value - line->from.value;
    figures.swings = std::abs(line->to.value - last) > gain / 5 && line->to.value > 0;
    if (figures.swings) figures.to = line->to.value;
    // The line can start below nothing.
    figures.from = std::max(0.0, figures.to - gain);
    ages = (figures.to - figures.from) / *trend.slope;
  }
  if (has_calls()) figures.calls = ages;
  figures.seconds = ages_per_second > 0 ? ages / *ages_per_second : 0;
  return figures;
}

std::string MemoryCase::length_of(const Series& series) const {
  const double ages = series.back().time - series.front().time;
  return has_calls() ? format_count(static_cast<std::uint64_t>(ages), "call") : format_seconds(ages / 1000);
}

std::string MemoryCase::span_of(const Series& series) const {
  const double first = series.front().value;
  const double last = series.back().value;
  // Rounded to three digits, the two ends of a small rise look the same.
  if (last > first && last < 1.05 * first)
    return fmt::format("by {}, to {}, in {}", format_bytes(last - first), format_bytes(last),
                       length_of(series));
  return fmt::format("from {} to {} in {}", format_bytes(first), format_bytes(last), length_of(series));
}

std::string MemoryCase::about_subject(std::string sentence) const {
  return process.empty() ? std::move(sentence) : fmt::format("In {}: {}", process, sentence);
}

}  // namespace heapsoak
