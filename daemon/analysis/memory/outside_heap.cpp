#include "analysis/memory/outside_heap.hpp"

namespace heapsoak {
namespace {

constexpr double least_noted_bytes = 4 * mib;
constexpr double least_kept_heap_growth = 4 * mib;
constexpr std::size_t fewest_collections = 3;
// With as many, the detector can tell a floor that rises from garbage that waits for a full collection.
constexpr std::size_t ample_collections = 20;

std::optional<OutsideGrowth> growth_of_shared_memory(const CellRecord& cell, const MemorySeries& series,
                                                     const TrendOptions& options, Judgement& judgement) {
  if (gain_of(series.shared) < options.min_absolute_growth) return std::nullopt;
  const Trend room = gain_of(series.shared_capacity) < options.min_absolute_growth
                         ? Trend::steady
                         : detect_trend(series.shared_capacity, options).trend;
  const TrendResult rise = detect_trend(series.shared, options);
  if (room != Trend::rising && room != Trend::inconclusive) {
    if (gain_of(series.shared) > least_noted_bytes && !series.shared_capacity.empty()) {
      judgement.notes.push_back(fmt::format(
          "Shared memory rose to {} as it was touched. Its size is fixed at {}, so that is no finding.",
          format_bytes(series.shared.back().value), format_bytes(series.shared_capacity.back().value)));
    }
    return std::nullopt;
  }
  if (rise.trend == Trend::inconclusive || (rise.trend == Trend::rising && room == Trend::inconclusive)) {
    judgement.doubts.emplace_back("Shared memory has grown, and cannot be judged yet.");
    return std::nullopt;
  }
  const std::string& what = cell.process.state.holdings.shared_memory.what;
  return OutsideGrowth{"shared", "Shared memory", series.shared, rise,
                       what.empty() ? "" : fmt::format(" It is in {}.", what)};
}

// Of a few collections: the heap is rising if each of the last two left clearly more than the one before.
TrendResult trend_of_few(const Series& kept, double least_bytes) {
  const std::span<const Point> last = std::span(kept).last(fewest_collections);
  const Point& halfway = kept[(kept.size() - 1) / 2];
  const double gain = last[2].value - halfway.value;
  if (gain < least_bytes) return {.trend = Trend::steady};
  const double slope = gain / (last[2].time - halfway.time);
  const auto keeps_pace = [&](std::size_t at) {
    return last[at].value - last[at - 1].value > slope * (last[at].time - last[at - 1].time) / 2;
  };
  if (!keeps_pace(1) || !keeps_pace(2))
    return {.reason = "it has grown, but not from each collection to the next"};
  return {.trend = Trend::rising, .slope = slope};
}

std::optional<OutsideGrowth> growth_after_collections(const CellRecord& cell, Judgement& judgement) {
  const Series kept =
      series_of_figure(after_warm_up(cell, cell.process.samples.within(cell.run.detailed_span())),
                       &Sample::runtime_heap_bytes);
  TrendResult rise{
      .reason = fmt::format(
          "it has been collected {} of the {} times needed. Run for longer, or give it a smaller heap",
          kept.size(), fewest_collections)};
  if (!cell.process.state.program->has_heap_counters) {
    rise.reason = "it publishes no counters. Run it without -XX:-UsePerfData and -XX:+PerfDisableSharedMem";
  } else if (kept.size() >= ample_collections) {
    rise = detect_trend(kept, {cell.run.plan->min_growth, least_kept_heap_growth});
  } else if (kept.size() >= fewest_collections) {
    rise =
        trend_of_few(kept, std::max(least_kept_heap_growth, cell.run.plan->min_growth * kept.back().value));
  }
  if (rise.trend == Trend::inconclusive)
    judgement.doubts.push_back(fmt::format("The JVM's heap cannot be judged yet: {}.", rise.reason));
  // It fills pages that may be resident already, and meets -Xmx before any limit of ours.
  return OutsideGrowth{"runtime_heap", "What the JVM's heap holds after a collection", kept, rise, "", 0};
}

// Each page that is copied is one less that the processes share.
std::optional<OutsideGrowth> growth_by_copying(const MemorySeries& series, const TrendOptions& options) {
  if (series.fork_shared.empty()) return std::nullopt;
  // Before the fork there is nothing to copy.
  Series copied(std::ranges::max_element(series.fork_shared, {}, &Point::value), series.fork_shared.end());
  const double most = copied.front().value;
  for (Point& point : copied) point.value = most - point.value;
  if (copied.back().value < options.min_absolute_growth) return std::nullopt;
  const TrendResult rise = detect_trend(copied, options);
  const TrendResult whole = detect_trend(series.resident, options);
  if (rise.trend != Trend::rising || whole.trend != Trend::rising || *rise.slope < *whole.slope / 2)
    return std::nullopt;
  return OutsideGrowth{"copy_on_write",
                       "The pages that its processes have copied since they were forked",
                       copied,
                       rise,
                       fmt::format(" They still share {}.", format_bytes(series.fork_shared.back().value)),
                       series.fork_shared.back().value};
}

std::optional<OutsideGrowth> growth_of_private_memory(const CellRecord& cell, const MemorySeries& series,
                                                      const TrendOptions& options) {
  const TrendResult stacks =
      gain_of(series.stacks) > 0 ? detect_trend(series.stacks, options) : TrendResult{};
  const TrendResult all = cell.counting != nullptr && !is_judged_by_collections(cell)
                              ? detect_trend(series.outside, options)
                              : TrendResult{};
  if (stacks.trend == Trend::rising && (all.trend != Trend::rising || *stacks.slope > *all.slope / 2))
    return OutsideGrowth{"stacks", "The resident size of its threads' stacks", series.stacks, stacks};
  const bool has_own_heap = cell.process.state.program.value_or(ProgramState{}).has_own_heap();
  return OutsideGrowth{series.files.empty() ? ""
                       : has_own_heap       ? "runtime_heap"
                                            : "anonymous",
                       "Resident memory outside the allocator", series.outside, all};
}

}  // namespace

std::optional<OutsideGrowth> find_growth_outside_heap(const CellRecord& cell, const MemorySeries& series,
                                                      double least_bytes, Judgement& judgement) {
  const TrendOptions options{.min_growth = 0, .min_absolute_growth = least_bytes};
  if (gain_of(series.files) > least_noted_bytes)
    judgement.notes.push_back(fmt::format(
        "Clean pages of mapped files rose to {}. The kernel can drop them, so they are not judged.",
        format_bytes(series.files.back().value)));
  std::optional<OutsideGrowth> fastest;
  const auto consider = [&](std::optional<OutsideGrowth> growth) {
    if (growth && growth->rise.trend == Trend::rising &&
        (!fastest || growth->rise.slope > fastest->rise.slope))
      fastest = std::move(growth);
  };
  consider(growth_of_shared_memory(cell, series, options, judgement));
  if (is_judged_by_collections(cell)) consider(growth_after_collections(cell, judgement));
  const std::optional<OutsideGrowth> copies = growth_by_copying(series, options);
  consider(copies ? copies : growth_of_private_memory(cell, series, options));
  return fastest;
}

}  // namespace heapsoak
