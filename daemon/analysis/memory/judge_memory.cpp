#include "analysis/memory/judge_memory.hpp"

#include "analysis/kinds/trace.hpp"
#include "analysis/memory/memory_case.hpp"

namespace heapsoak {
namespace {

constexpr Gauge resident_size{memory_series, "The resident size", "The allocator's resident memory",
                              Grown::resident};
constexpr Gauge watched_size{watched_memory_series, resident_size.size, resident_size.held, Grown::resident};
constexpr Gauge linear_memory{memory_series, "Linear memory", "Linear memory", Grown::linear};
constexpr Gauge touched_memory{touched_memory_series, "The touched part of linear memory",
                               "The touched part of linear memory", Grown::touched};

double last_size_in(std::span<const Sample> samples) {
  const Series resident =
      series_of_figure(samples.last(std::min<std::size_t>(samples.size(), 8)), &Sample::resident_bytes);
  return resident.empty() ? 0 : resident.back().value;
}

// None if those that have run for long enough hold less than half of the memory.
std::vector<Judged> programs_in(const CellRecord& cell, std::span<const Sample> whole) {
  std::vector<Judged> programs;
  if (whole.empty() || !cell.process.state.program) return programs;
  const std::vector<ProcessGroup>& groups = cell.process.state.program->groups;
  const auto length = static_cast<double>(whole.back().age - whole.front().age);
  double covered = 0;
  for (const auto& [number, history] : cell.process.group_samples) {
    const std::span<const Sample> samples{
        std::ranges::lower_bound(history.all(), whole.front().age, {}, &Sample::age), history.all().end()};
    if (number >= std::ssize(groups) || samples.size() < threshold::samples_for_own_verdict ||
        static_cast<double>(samples.back().age - samples.front().age) <
            threshold::share_of_run_for_own_verdict * length)
      continue;
    const bool is_counted = frees_unknown_because(cell).empty();
    programs.push_back(
        {Judged::Scope::program, groups.at(number), samples, is_counted ? samples : samples.first(0)});
    covered += last_size_in(samples);
  }
  if (2 * covered < last_size_in(whole)) programs.clear();
  return programs;
}

ProcessGroup as_one_program(const CellRecord& cell) {
  const std::optional<ProgramState>& program = cell.process.state.program;
  if (!program) return {};
  return {.runtime = program->runtime, .heap_unread_because = program->heap_unread_because};
}

void judge_parts(MemoryCase& subject) {
  apply_rules(subject);
  for (const Course& course : subject.courses) {
    if (course.limit)
      subject.trends.parts.push_back(
          {subject.process, course.part, course.limit->likely, course.limit->upper});
  }
}

TrendJudgement judge_subjects(const CellRecord& cell, std::span<const Sample> samples,
                              std::span<const Sample> counts, const Gauge& gauge) {
  TrendJudgement trends;
  const std::vector<Judged> programs = programs_in(cell, samples);
  MemoryCase whole(
      cell, trends,
      {programs.empty() ? Judged::Scope::all : Judged::Scope::rest, as_one_program(cell), samples, counts},
      gauge);
  trends.lines.resident = fit_line(whole.measured.resident, whole.resident);
  trends.resident_bytes_per_hour = whole.per_hour(whole.resident.slope);
  for (const Judged& program : programs) {
    MemoryCase one(cell, trends, program, gauge);
    one.cell_bytes = whole.cell_bytes;
    judge_parts(one);
    whole.account_for(one.measured.resident);
  }
  judge_parts(whole);
  const bool is_doubtful = !trends.doubts.empty();
  if (trends.memory != Trend::rising)
    trends.memory = is_doubtful                              ? Trend::inconclusive
                    : whole.resident.trend == Trend::falling ? Trend::falling
                                                             : Trend::steady;
  return trends;
}

// Linear memory grows in steps that can be far apart, and not at all inside a large initial size. The part
// of it that is touched shows what happens between them.
TrendJudgement judge_stretch(const CellRecord& cell, std::span<const Sample> stretch) {
  const std::span<const Sample> samples = after_warm_up(cell, stretch);
  const std::span<const Sample> counts = cell.counting != nullptr && frees_unknown_because(cell).empty()
                                             ? cell.counting->samples.all()
                                             : samples.first(0);
  if (const std::int64_t lap = cell.workload.traits.calls_per_lap; cell.workload.makes_laps())
    return judge_subjects(cell, samples_at_lap_ends(lap, samples), samples_at_lap_ends(lap, counts),
                          resident_size);
  if (cell.workload.traits.is_read_from_outside) return judge_subjects(cell, samples, counts, watched_size);
  if (!cell.workload.has_linear_memory()) return judge_subjects(cell, samples, counts, resident_size);
  TrendJudgement linear = judge_subjects(cell, samples, counts, linear_memory);
  if (!linear.findings.empty() || samples.empty() || !samples.back().touched_bytes) return linear;
  TrendJudgement touched = judge_subjects(cell, samples, counts, touched_memory);
  touched.lines = linear.lines;
  return touched;
}

}  // namespace

std::string why_memory_is_unjudged(const CellRecord& cell) {
  const std::span<const Sample> life = cell.process.samples.all();
  const std::span<const Sample> samples = after_warm_up(cell, life);
  if (samples.empty() && !life.empty()) return "Memory cannot be judged yet: its warm_up has not ended.";
  if (!cell.workload.makes_laps()) return "";
  const std::int64_t lap = cell.workload.traits.calls_per_lap;
  return doubt_about_laps(lap, samples_at_lap_ends(lap, samples), samples.empty() ? 0 : samples.back().age);
}

TrendJudgement judge_memory(const CellRecord& cell) {
  if (!why_memory_is_unjudged(cell).empty()) return {};
  const std::span<const Sample> life = cell.process.samples.all();
  const std::span<const Sample> window = cell.process.samples.within(cell.run.detailed_span());
  TrendJudgement recent = judge_stretch(cell, window);
  if (window.size() == life.size() || recent.memory == Trend::rising) return recent;
  // Growth too slow to show in one window still adds up over weeks.
  TrendJudgement whole = judge_stretch(cell, life);
  const bool tells_more = whole.memory == Trend::rising ||
                          (recent.findings.empty() && whole.doubts.empty() && !recent.doubts.empty());
  return tells_more ? whole : recent;
}

}  // namespace heapsoak
