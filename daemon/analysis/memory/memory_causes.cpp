#include "analysis/memory/memory_causes.hpp"

#include <fmt/core.h>

#include <cmath>

#include "allocators/list.hpp"
#include "analysis/checks/advice.hpp"
#include "analysis/checks/finding_sites.hpp"
#include "analysis/kinds/trace.hpp"
#include "analysis/measures.hpp"
#include "analysis/memory/batches.hpp"
#include "analysis/memory/memory_series.hpp"
#include "analysis/memory/outlook.hpp"
#include "analysis/memory/outside_heap.hpp"
#include "analysis/memory/waste.hpp"
#include "analysis/trend/forecast.hpp"
#include "base/frames.hpp"
#include "base/median.hpp"

namespace heapsoak {
namespace {

// However small a process is, less growth than this is no finding. Allocators take memory in steps of
// megabytes and fill their caches for a long time. What lies outside them moves by a few pages.
constexpr double least_held_growth = 4 * mib;
constexpr double least_outside_growth = 512 * kib;
constexpr double least_leaked_bytes = 1 * kib;
constexpr double least_leaked_blocks = 8;
// A whole program sets things up as it first needs them, and so creeps a little for a long time.
constexpr double laxity_for_programs = 32;
// A runtime's tables grow with its own heap, by up to this share of that.
constexpr double runtime_bookkeeping = 0.1;

// Size classes, headers and page tails make a live byte cost up to this many resident ones.
constexpr double cost_of_a_live_byte = 2;
// A buffer that grows is moved again and again, and an allocator may keep its last few places for a while.
constexpr double cost_of_a_moving_byte = 8;

// What is taken as a cell's size, and what a finding calls that and the allocator's part of it.
struct Gauge {
  MemorySeries (*series)(std::span<const Sample>, std::span<const Sample>);
  std::string_view size;
  std::string_view held;
};

constexpr Gauge resident_size{memory_series, "The resident size", "The allocator's resident memory"};
constexpr Gauge linear_memory{memory_series, "Linear memory", "Linear memory"};
constexpr Gauge touched_memory{touched_memory_series, "The touched part of linear memory",
                               "The touched part of linear memory"};

MemorySeries judged_series(const CellRecord& cell, MemorySeries series) {
  if (!is_judged_by_collections(cell) || series.outside.empty()) return series;
  const double last = series.outside.back().value;
  series.resident = less_multiple_of(series.resident, 1, series.outside);
  for (Point& point : series.resident) point.value += last;
  return series;
}

// One stretch of a cell's life, with what its findings need to be put in words.
class SpanJudge {
 public:
  SpanJudge(const CellRecord& cell, std::span<const Sample> samples, std::span<const Sample> counts,
            const Gauge& gauge)
      : cell_(cell),
        gauge_(gauge),
        series_(judged_series(cell, gauge.series(samples, counts))),
        calls_per_second_(call_rate(samples)),
        least_growth_(cell.run.plan->min_growth * median_of(series_.resident, &Point::value).value_or(0)) {}

  TrendJudgement judge() {
    TrendResult resident = detect(series_.resident, least_held_growth);
    if (resident.trend == Trend::rising) resident_rise_ = resident.slope;
    judgement_.lines.resident = fit_line(series_.resident, resident);
    judgement_.resident_bytes_per_hour = per_hour(resident.slope);
    const bool has_account = !series_.held.empty() && cell_.counting != nullptr;
    // Every lap of a trace ends with the same blocks live.
    const bool may_leak = !series_.live.empty() && !cell_.workload.makes_laps();
    const bool is_given_back = may_leak && rise_is_given_back();
    if (may_leak && !is_given_back) look_for_leak();
    const bool is_copied = look_outside() == "copy_on_write";
    const bool decays = resident.trend != Trend::steady && only_pages_awaiting_decay_grew();
    if (has_account && !series_.peak_live.empty() && !decays && !is_copied) look_for_fragmentation();
    if (container_is_filled_ || decays || is_given_back) resident.trend = Trend::steady;
    if (decays && judgement_.findings.empty()) {
      judgement_.notes.push_back(fmt::format(
          "Only freed pages that {} has yet to give back have grown. A run of a minute judges those too.",
          cell_.allocator.base));
    }
    if (judgement_.findings.empty()) explain_the_rest(resident, has_account && !series_.live.empty());
    judgement_.memory = !judgement_.findings.empty() ? Trend::rising
                        : !judgement_.doubts.empty() ? Trend::inconclusive
                                                     : resident.trend;
    return judgement_;
  }

 private:
  // Parts of the resident size are all held to `min_growth` of the whole.
  TrendResult detect(const Series& series, double least_bytes) const {
    return detect_trend(series,
                        {.min_growth = 0, .min_absolute_growth = std::max(least_growth_, least_bytes)});
  }

  std::optional<double> per_hour(std::optional<double> per_call) const {
    if (!per_call || !calls_per_second_) return std::nullopt;
    return *per_call * *calls_per_second_ * 3600;
  }

  // `rising` is the series that the finding is about. `most_further_bytes` is how much more it can grow, if
  // that is known.
  Finding& report(FindingKind kind, std::string evidence, const Series& rising,
                  std::optional<double> bytes_per_call,
                  std::optional<double> most_further_bytes = std::nullopt) {
    Finding finding{.kind = kind,
                    .message = std::move(evidence),
                    .advice = advice_for(kind, cell_),
                    .growth_bytes_per_call = has_calls() ? bytes_per_call : std::nullopt,
                    .growth_bytes_per_hour = per_hour(bytes_per_call)};
    if (finding.growth_bytes_per_hour > 0) {
      finding.message += fmt::format(" That is {}{} an hour at this run's pace.",
                                     has_calls() ? format_bytes(*bytes_per_call) + " a call, or " : "",
                                     format_bytes(*finding.growth_bytes_per_hour));
      // A leak may not show in the resident size yet, and may cost more there than its own size.
      const bool costs_more = resident_rise_ > 1.05 * *bytes_per_call;
      if (costs_more) {
        finding.message +=
            fmt::format(" {} rises by {} an hour.", gauge_.size, format_bytes(*per_hour(resident_rise_)));
      }
      const Series with_headers = kind == FindingKind::leak && !costs_more ? live_with_headers() : rising;
      const double taken =
          *bytes_per_call * std::max(1.0, gain_of(with_headers) / std::max(1.0, gain_of(rising)));
      if (taken > 1.05 * *bytes_per_call)
        finding.message +=
            fmt::format(" With the allocator's headers it takes {} an hour.", format_bytes(*per_hour(taken)));
      add_outlook(finding, cell_,
                  {costs_more ? series_.resident : with_headers, work(),
                   costs_more                       ? *resident_rise_
                   : taken > 1.05 * *bytes_per_call ? taken
                                                    : *bytes_per_call,
                   most_further_bytes},
                  series_.resident.back().value +
                      (series_.unmapped_shared.empty() ? 0 : series_.unmapped_shared.back().value),
                  *calls_per_second_);
    }
    return judgement_.findings.emplace_back(std::move(finding));
  }

  Series live_with_headers() const {
    const KnownAllocator* known = find_known_allocator(cell_.allocator.base);
    if (known == nullptr || series_.live_blocks.empty()) return series_.live;
    return less_multiple_of(series_.live, -known->header_bytes, series_.live_blocks);
  }

  bool has_calls() const { return cell_.workload.has_calls(); }

  // Frees, since a cache that fills is all allocations.
  std::span<const Point> work() const { return has_calls() ? std::span<const Point>() : series_.frees; }

  bool has_own_heap() const { return cell_.process.state.program.value_or(ProgramState{}).has_own_heap(); }

  std::string length_of(const Series& series) const {
    const double calls = series.back().time - series.front().time;
    return has_calls() ? format_count(static_cast<std::uint64_t>(calls), "call")
                       : format_seconds(calls / 1000);
  }

  std::string course_of(const Series& series) const {
    const double first = series.front().value;
    const double last = series.back().value;
    const std::string calls = length_of(series);
    // Rounded to three digits, the two ends of a small rise look the same.
    if (last > first && last < 1.05 * first)
      return fmt::format("by {}, to {}, in {}", format_bytes(last - first), format_bytes(last), calls);
    return fmt::format("from {} to {} in {}", format_bytes(first), format_bytes(last), calls);
  }

  void doubt(std::string_view subject, const TrendResult& result) {
    if (result.trend != Trend::inconclusive || !judgement_.doubts.empty()) return;
    std::string text = fmt::format("{} cannot be judged yet: {}.", subject, result.reason);
    if (result.more_time_needed > 0 && calls_per_second_ > 0) {
      const std::string time = format_seconds(*result.more_time_needed / *calls_per_second_);
      text += has_calls() ? fmt::format(" It needs about {} more calls, or {}.",
                                        format_number(std::ceil(*result.more_time_needed)), time)
                          : fmt::format(" It needs about {} more.", time);
    }
    judgement_.doubts.push_back(std::move(text));
  }

  double laxity() const { return has_calls() ? 1 : laxity_for_programs; }

  bool rise_is_given_back() {
    const Series& live = series_.live;
    const double peak = std::ranges::max(live, {}, &Point::value).value;
    if (peak - live.front().value < laxity() * least_leaked_bytes) return false;
    const std::optional<double> left =
        cell_.process.state.program.value_or(ProgramState{}).bytes_left_at_exit.number();
    if (!left || !was_freed_before_exit(live, *left))
      return repeats_a_batch(live, laxity() * least_leaked_bytes);
    judgement_.notes.push_back(
        fmt::format("Live bytes rose to {}, and the program freed all but {} before it exited.",
                    format_bytes(peak), format_bytes(*left)));
    return true;
  }

  // As a cache does that misses ever less often. That is no leak, and is a pass once little is left to fill.
  bool closes_on_a_ceiling() {
    const Series& live = series_.live;
    const std::optional<Forecast> forecast = Forecast::of(live, work());
    const double chance = forecast ? forecast->chance_of_ceiling() : 0;
    if (chance <= 0.5) return false;
    container_is_filled_ = true;
    const double ceiling = forecast->final_value();
    const bool is_near = chance > 0.95 && ceiling - live.back().value < (ceiling - live.front().value) / 5;
    const std::string doubt =
        is_near ? doubt_about_steady_site() : " A longer run will tell whether they stop there.";
    (doubt.empty() ? judgement_.notes : judgement_.doubts)
        .push_back(
            fmt::format("Live bytes rose {}, ever more slowly, as a cache does that is full at about {}.{}",
                        course_of(live), format_bytes(std::max(ceiling, live.back().value)), doubt));
    return true;
  }

  // A small leak hides in the sum beside a cache. But its site gains half of its bytes in the later half of a
  // life, and that of a nearly full cache far less. Smaller sites have too few samples to tell.
  std::string doubt_about_steady_site() const {
    const Series& live = series_.live;
    const double later_share = 1 - live[live.size() / 2].value / live.back().value;
    const double least_growth = std::max(live.back().value / 100, laxity() * least_leaked_bytes);
    for (const Site& site : growing_sites(cell_, SiteKind::heap).value_or(std::vector<Site>{})) {
      const auto growth = static_cast<double>(site.growth_bytes);
      if (growth > least_growth &&
          growth > std::max(0.25, 1.75 * later_share) * static_cast<double>(site.live_bytes)) {
        return fmt::format(
            " But those from {} rise as fast as ever. A longer run will tell whether that is a leak.",
            first_own_frame(site.frames));
      }
    }
    return "";
  }

  // Counts are exact, so growth far below `min_growth` is a leak too if it never gives anything back. Where
  // blocks of many sizes come and go, their bytes also creep by chance and by rounding; their number does
  // not.
  void look_for_leak() {
    const Series& live = series_.live;
    // A compiler and a collector allocate in their own time, so only what matters to the whole counts there.
    const double least_bytes =
        has_own_heap() ? std::max(least_growth_, least_outside_growth) : laxity() * least_leaked_bytes;
    const TrendResult bytes = detect_trend(live, {cell_.run.plan->min_growth, least_bytes});
    judgement_.lines.live = fit_line(live, bytes);
    const auto creeps = [](const Series& series, double least) {
      return floor_climbs(series) && detect_trend(series, {0, least}).trend == Trend::rising;
    };
    const Series& blocks = series_.live_blocks;
    const bool blocks_creep = !has_own_heap() && creeps(blocks, laxity() * least_leaked_blocks);
    const bool never_falls =
        std::ranges::is_sorted(std::span(live).subspan(live.size() / 4), {}, &Point::value);
    const bool counts_at_any_size = never_falls || (blocks_creep && floor_climbs(live));
    const TrendResult rise =
        bytes.trend != Trend::rising && counts_at_any_size ? detect_trend(live, {0, least_bytes}) : bytes;
    container_is_filled_ = filling_has_stopped(rise, series_.held_where_counted);
    if (rise.trend != Trend::steady && !rise.last_step && closes_on_a_ceiling()) return;
    if (rise.trend == Trend::rising && !container_is_filled_) {
      report(FindingKind::leak,
             fmt::format(
                 "Live bytes rose {}, {}.", course_of(live),
                 rise.last_step ? "in steps, as a container does that keeps growing" : "and keep rising"),
             live, rise.slope);
      return;
    }
    if (bytes.trend == Trend::falling || !blocks_creep || bytes.slope_high <= 0)
      return doubt("Live bytes", bytes);
    report(FindingKind::leak,
           fmt::format("The number of live blocks rose by {} in {}, and keeps rising.",
                       format_number(blocks.back().value - blocks.front().value), length_of(blocks)),
           live, bytes.slope_low > 0 ? bytes.slope : std::nullopt);
  }

  // Gives the part that it has reported.
  std::string_view look_outside() {
    const TrendResult outside =
        has_own_heap() ? detect(series_.outside, least_outside_growth) : TrendResult{};
    std::erase_if(judgement_.findings, [&](const Finding& leak) {
      return outside.trend == Trend::rising &&
             leak.growth_bytes_per_hour < per_hour(runtime_bookkeeping * *outside.slope);
    });
    const std::optional<OutsideGrowth> growth =
        find_growth_outside_heap(cell_, series_, std::max(least_growth_, least_outside_growth), judgement_);
    if (!growth) return "";
    if (growth->series == series_.outside) judgement_.lines.outside = fit_line(series_.outside, growth->rise);
    const bool is_plural = growth->part == "copy_on_write";
    Finding& finding =
        report(FindingKind::off_heap_growth,
               fmt::format("{} rose {}, and {} rising.{}", growth->subject, course_of(growth->series),
                           is_plural ? "keep" : "keeps", growth->remark),
               growth->series, growth->rise.slope, growth->most_further_bytes);
    finding.part = growth->part;
    finding.advice = advice_on_part(growth->part, cell_);
    return growth->part;
  }

  bool only_pages_awaiting_decay_grew() const {
    const std::span<const Sample> life = cell_.process.samples.all();
    const KnownAllocator* known = find_known_allocator(cell_.allocator.base);
    return known != nullptr && !series_.active.empty() &&
           Duration(life.back().time_ns - life.front().time_ns) <
               std::chrono::seconds(known->settling_seconds) &&
           detect(series_.active, least_held_growth).trend == Trend::steady &&
           detect(series_.held, least_held_growth).trend != Trend::steady && !holds_less_than_was_live();
  }

  bool holds_less_than_was_live() const {
    return !series_.held.empty() && !series_.peak_live.empty() &&
           series_.held.back().value <= series_.peak_live.back().value;
  }

  // An allocator may keep what its peak of live bytes needed, so only growth beyond that is its own.
  void look_for_fragmentation() {
    const TrendResult held = detect(series_.held, least_held_growth);
    if (held.trend != Trend::rising || holds_less_than_was_live()) return;
    const Series& blocks = series_.live_blocks;
    const bool buffers_grow = judgement_.has(FindingKind::leak) && !blocks.empty() &&
                              std::abs(blocks.back().value - blocks.front().value) < least_leaked_blocks;
    const Series excess = less_multiple_of(
        series_.held, buffers_grow ? cost_of_a_moving_byte : cost_of_a_live_byte, series_.peak_live);
    if (detect(excess, least_held_growth).trend != Trend::rising) return;
    judgement_.lines.held = fit_line(series_.held, held);
    const double live_slope = std::max(0.0, detect_trend(series_.peak_live).slope.value_or(0));
    report(FindingKind::fragmentation,
           fmt::format("{} rose {}, and keeps rising, while live bytes went from {} to {}.", gauge_.held,
                       course_of(series_.held), format_bytes(series_.live.front().value),
                       format_bytes(series_.live.back().value)),
           series_.held, std::max(0.0, *held.slope - live_slope));
  }

  void explain_the_rest(const TrendResult& resident, bool has_parts) {
    if (resident.trend != Trend::rising) return doubt(gauge_.size, resident);
    const std::string rose =
        fmt::format("{} rose {}, and keeps rising", gauge_.size, course_of(series_.resident));
    if (detect(series_.swapped, least_held_growth).trend == Trend::rising) {
      report(FindingKind::growth,
             rose + fmt::format(". That includes {} that is swapped out.",
                                format_bytes(series_.swapped.back().value)),
             series_.resident, resident.slope);
    } else if (!has_parts) {
      report(FindingKind::growth, rose + "; this cell has no counts to say why.", series_.resident,
             resident.slope);
    } else if (detect(series_.peak_live, least_outside_growth).trend == Trend::rising &&
               judgement_.doubts.empty()) {
      report(FindingKind::growth,
             rose + ", along with the most that is live at once" + (has_calls() ? " inside a call." : "."),
             series_.resident, resident.slope);
    } else if (holds_less_than_was_live() && detect(series_.held, least_held_growth).trend == Trend::rising) {
      report(FindingKind::growth, rose + ", as more of the blocks that are already allocated gets touched.",
             series_.resident, resident.slope);
    } else if (judgement_.doubts.empty()) {
      judgement_.doubts.push_back(rose +
                                  ", but no part of it rises clearly yet. A longer run will tell which.");
    }
  }

  const CellRecord& cell_;
  const Gauge& gauge_;
  MemorySeries series_;
  std::optional<double> calls_per_second_;
  double least_growth_;
  std::optional<double> resident_rise_;
  bool container_is_filled_ = false;  // its steps show in the resident size too, and are no growth there
  TrendJudgement judgement_;
};

TrendJudgement judge_laps(const CellRecord& cell, std::span<const Sample> samples,
                          std::span<const Sample> counts) {
  const std::int64_t lap = cell.workload.traits.calls_per_lap;
  const std::vector<Sample> ends = samples_at_lap_ends(lap, samples);
  std::string doubt = doubt_about_laps(lap, ends, samples.empty() ? 0 : samples.back().age);
  if (doubt.empty()) return SpanJudge(cell, ends, samples_at_lap_ends(lap, counts), resident_size).judge();
  TrendJudgement unjudged;
  unjudged.doubts.push_back(std::move(doubt));
  return unjudged;
}

// Linear memory grows in steps that can be far apart, and not at all inside a large initial size. The part
// of it that is touched shows what happens between them.
TrendJudgement judge_stretch(const CellRecord& cell, std::span<const Sample> stretch) {
  const std::span<const Sample> samples = after_warm_up(cell, stretch);
  if (samples.empty() && !stretch.empty()) {
    TrendJudgement unjudged;
    unjudged.doubts.emplace_back("Memory cannot be judged yet: its warm_up has not ended.");
    return unjudged;
  }
  const std::span<const Sample> counts = cell.counting != nullptr && frees_unknown_because(cell).empty()
                                             ? cell.counting->samples.all()
                                             : samples.first(0);
  if (cell.workload.makes_laps()) return judge_laps(cell, samples, counts);
  if (!cell.workload.has_linear_memory()) return SpanJudge(cell, samples, counts, resident_size).judge();
  TrendJudgement linear = SpanJudge(cell, samples, counts, linear_memory).judge();
  if (!linear.findings.empty() || samples.empty() || !samples.back().touched_bytes) return linear;
  TrendJudgement touched = SpanJudge(cell, samples, counts, touched_memory).judge();
  touched.lines = linear.lines;
  return touched;
}

void excuse_growth_below_ceiling(const CellRecord& cell, TrendJudgement& judgement) {
  const Sample& latest = cell.process.state.latest;
  const Sample* full = last_with_parts(cell.process.samples.all());
  if (!cell.workload.ceiling || !latest.resident_bytes || judgement.memory == Trend::steady) return;
  const auto ceiling = static_cast<double>(*cell.workload.ceiling);
  const auto held = static_cast<double>(
      *latest.resident_bytes +
      (full != nullptr ? full->swapped_bytes.value_or(0) + full->unmapped_shared_bytes.value_or(0) : 0));
  // Too few samples are no more evidence below a ceiling than above it.
  if (held > ceiling || (judgement.findings.empty() && !judgement.resident_bytes_per_hour)) return;
  judgement.findings.clear();
  judgement.doubts.clear();
  judgement.memory = Trend::steady;
  judgement.notes.push_back(
      fmt::format("It holds {}. Growth is expected up to its ceiling of {}, and is not judged.",
                  format_bytes(held), format_bytes(ceiling)));
}

}  // namespace

TrendJudgement judge_memory(const CellRecord& cell) {
  const std::span<const Sample> life = cell.process.samples.all();
  const std::span<const Sample> window = cell.process.samples.within(cell.run.detailed_span());
  TrendJudgement judgement = judge_stretch(cell, window);
  // Growth too slow to show in one window still adds up over weeks.
  if (window.size() < life.size() && judgement.findings.empty()) {
    TrendJudgement whole = judge_stretch(cell, life);
    if (!whole.findings.empty() || (whole.doubts.empty() && !judgement.doubts.empty()))
      judgement = std::move(whole);
  }
  excuse_growth_below_ceiling(cell, judgement);
  if (!life.empty() && !judgement.has(FindingKind::fragmentation)) judge_waste(cell, judgement);
  if (judgement.memory == Trend::rising) judgement.doubts.clear();
  return judgement;
}

}  // namespace heapsoak
