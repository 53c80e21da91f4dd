#include "analysis/kinds/trace.hpp"

#include <fmt/core.h>

#include <cmath>

#include "analysis/memory/memory_series.hpp"

namespace heapsoak {
namespace {

constexpr std::size_t fewest_lap_ends = 10;
// As for a command, since a program sets things up as it first needs them.
constexpr double least_recorded_growth = 32 * kib;

// When the recording had made this share of its requests.
double milliseconds_at(const trace::Summary& summary, double share) {
  const double requests = share * static_cast<double>(summary.totals.requests);
  trace::CoursePoint before;
  for (const trace::CoursePoint& point : summary.course) {
    if (static_cast<double>(point.requests) > requests) {
      return std::lerp(static_cast<double>(before.milliseconds), static_cast<double>(point.milliseconds),
                       (requests - static_cast<double>(before.requests)) /
                           static_cast<double>(point.requests - before.requests));
    }
    before = point;
  }
  return static_cast<double>(before.milliseconds);
}

// By requests, since a program that waits neither allocates nor frees. What it frees in one go at its very
// end is its teardown, and says nothing of its life.
Series live_bytes_of(const trace::Summary& summary) {
  std::span<const trace::CoursePoint> course = summary.course;
  const auto is_teardown = [](const trace::CoursePoint& before, const trace::CoursePoint& last) {
    return last.live_bytes < before.live_bytes || last.requests == before.requests;
  };
  while (course.size() > 1 && is_teardown(course[course.size() - 2], course.back()))
    course = course.first(course.size() - 1);
  // A long decline is the program's life.
  if (!course.empty() && 2 * course.back().requests < summary.totals.requests) course = summary.course;
  Series series;
  for (const trace::CoursePoint& point : course) {
    const auto place = static_cast<double>(point.requests);
    if (series.empty() || place > series.back().time)
      series.push_back({place, static_cast<double>(point.live_bytes)});
  }
  return series;
}

}  // namespace

ReplayProgress progress_of(const TracePlan& trace, std::int64_t calls) {
  ReplayProgress progress{.laps = static_cast<double>(calls) / static_cast<double>(trace.calls_per_lap)};
  const std::optional<double> lap_seconds = trace.summary.totals.seconds();
  if (!lap_seconds) return progress;
  const double whole = std::floor(progress.laps);
  const double part = progress.laps - whole;
  progress.recorded_seconds =
      whole * *lap_seconds +
      (trace.speed || part == 0 ? part * *lap_seconds : milliseconds_at(trace.summary, part) / 1000);
  return progress;
}

std::vector<Sample> samples_at_lap_ends(std::int64_t lap, std::span<const Sample> samples) {
  std::vector<Sample> ends;
  std::ranges::copy_if(samples, std::back_inserter(ends),
                       [&](const Sample& each) { return each.calls() % lap == 0 && each.calls() > lap; });
  return ends;
}

std::string doubt_about_laps(std::int64_t lap, std::span<const Sample> lap_ends, std::int64_t calls) {
  const std::uint64_t needed = (fewest_lap_ends + 1) * lap;
  if (lap_ends.size() >= fewest_lap_ends || calls >= static_cast<std::int64_t>(needed)) return "";
  return fmt::format(
      "Memory cannot be judged yet: it is compared at the ends of laps, and needs {} laps, or {}.",
      fewest_lap_ends + 1, format_count(needed, "call"));
}

void judge_recording(const CellRecord& cell, TrendJudgement& judgement) {
  if (cell.workload.as_kind<TracePlan>() == nullptr) return;
  const TracePlan& trace = *cell.workload.as_kind<TracePlan>();
  const trace::Totals& totals = trace.summary.totals;
  const Series live = live_bytes_of(trace.summary);
  const TrendResult result = detect_trend(live, {.min_absolute_growth = least_recorded_growth});
  judgement.recording = result.trend;
  if (result.trend == Trend::inconclusive) {
    judgement.notes.push_back(
        fmt::format("Whether live bytes grow inside the recording cannot be told: {}.", result.reason));
  } else if (result.trend != Trend::rising) {
    judgement.notes.emplace_back("Inside the recording, live bytes do not keep growing.");
  } else {
    judgement.recording_bytes_per_lap = *result.slope * static_cast<double>(totals.requests);
    judgement.notes.push_back(fmt::format(
        "Inside the recording, live bytes grow to {}, and were still rising by {} over its length. "
        "That is a leak in the program, or a recording that ended before it had settled; `heapsoak exec` tells which.",
        format_bytes(live.back().value), format_bytes(*judgement.recording_bytes_per_lap)));
  }
}

std::optional<std::string> gain_of_program(const WorkloadPlan& workload, double saved_per_call) {
  if (workload.as_kind<TracePlan>() == nullptr) return std::nullopt;
  const TracePlan& trace = *workload.as_kind<TracePlan>();
  const std::optional<double> recorded = trace.summary.totals.seconds();
  return fmt::format(". That is of its allocations alone: the program would save about {} in {}",
                     format_seconds(saved_per_call * static_cast<double>(trace.calls_per_lap)),
                     recorded ? fmt::format("the {} that were recorded", format_seconds(*recorded))
                              : "all that was recorded");
}

std::vector<std::string> notes_on_replay(const CellRecord& cell) {
  if (cell.workload.as_kind<TracePlan>() == nullptr) return {};
  const TracePlan& trace = *cell.workload.as_kind<TracePlan>();
  const ReplayProgress progress = progress_of(trace, *calls_of(cell));
  std::vector<std::string> notes{
      fmt::format("It made {} {} of {}, {}.", format_number(progress.laps),
                  progress.laps == 1 ? "lap" : "laps", trace.path.filename().string(),
                  progress.recorded_seconds
                      ? "or " + format_seconds(*progress.recorded_seconds) + " of recorded time"
                      : "which has no times to say how long that stands for"),
      fmt::format("The trace has {}. From the second lap on, what the lap before left live comes on top.",
                  trace::describe(trace.summary.totals))};
  std::ranges::move(trace::gaps_of(trace.summary.totals, trace.summary.ending), std::back_inserter(notes));
  notes.push_back(fmt::format(
      "A replay cannot show a leak, memory outside malloc, threads that contend, or how the program uses its blocks{}.",
      trace.speed == 1 ? "" : "; nor, off the recorded pace, what an allocator gives back in idle time"));
  return notes;
}

}  // namespace heapsoak
