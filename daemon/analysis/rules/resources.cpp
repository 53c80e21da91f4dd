// The rule about descriptors, mappings, threads, processes and goroutines.
#include <fmt/core.h>

#include <cmath>

#include "analysis/memory/memory_case.hpp"

namespace heapsoak::rules {
namespace {

constexpr std::array<std::string_view, 5> titles_of_resources{
    "Its descriptors", "Its mappings", "Its threads", "Its processes", "Its goroutines"};

std::string_view advice_on(Part resource, const PileUp& pile_up) {
  if (resource == Part::descriptors)
    return "No allocator will help. Look for a path, often that of an error, on which they are not closed.";
  if (resource == Part::threads)
    return "No allocator will help. Look for threads that wait for ever, or for a pool that has no bound.";
  if (resource == Part::goroutines)
    return "No allocator will help. Look for a channel whose other end has given up, or a context that is never cancelled.";
  if (pile_up.is_of_zombies())
    return "No allocator will help. Their parent must wait for each child that has ended, or ignore SIGCHLD.";
  if (resource == Part::processes)
    return "No allocator will help. Look for children that are started and never told to end.";
  if (pile_up.what == PileUp::thread_stacks)
    return "No allocator will help. A thread that has ended keeps its stack until it is joined or detached, and a coroutine's needs munmap.";
  return "No allocator will help. Look for mmap without munmap.";
}

// V8 maps each page of its heap apart, for garbage too. The rules about those bytes judge them.
double mappings_of_runtimes_heap(const MemoryCase& it, const PileUp& pile_up) {
  if (!it.has_own_heap() || (!pile_up.what.empty() && pile_up.what != PileUp::anonymous_mappings)) return 0;
  const MemorySeries& measured = it.measured;
  const Series& heap = !measured.runtime_room.empty() ? measured.runtime_room
                       : !measured.outside.empty()    ? measured.outside
                                                      : measured.resident;
  if (heap.empty()) return 0;
  return (heap.back().value - std::ranges::min(heap, {}, &Point::value).value) /
         threshold::bytes_of_heap_mapping;
}

std::optional<Finding> judge_resource(MemoryCase& it, Course& course, const ResourceState& state) {
  const Series& counts = course.series;
  const double room = state.limit && state.used ? static_cast<double>(*state.limit - *state.used) : HUGE_VAL;
  const bool has_grown =
      counts.back().value - std::ranges::min(counts, {}, &Point::value).value >= course.least_growth;
  // At the limit the count is level, and no better for it.
  const bool is_at_limit = room <= 2;
  const std::string rose =
      fmt::format("{} rose from {} to {}", course.title, format_count(std::llround(counts.front().value)),
                  format_count(std::llround(counts.back().value)));
  if (!has_grown || (!is_at_limit && !course.rises())) {
    if (!has_grown || course.trend.trend != Trend::inconclusive) {
      it.pass(course.growth());
    } else {
      it.doubt_about(course, fmt::format("{}, and cannot be judged yet: {}.", rose, course.trend.reason),
                     course.trend.more_time_needed, course.growth());
    }
    return std::nullopt;
  }
  course.is_settled = true;
  Finding leak{.kind = FindingKind::resource_leak,
               .advice = std::string(advice_on(course.part, state.pile_up)),
               .resource = course.part,
               .growth = it.figures_of(Grown::resource, counts, is_at_limit ? TrendResult{} : course.trend)};
  leak.growth->pile_up = state.pile_up.what;
  if (is_at_limit) {
    leak.seconds_to_limit = 0;
  } else if (const std::optional<double> hourly = it.per_hour(course.trend.slope); hourly > 0) {
    leak.growth_per_hour = hourly;
    if (!std::isinf(room)) leak.seconds_to_limit = room / (*hourly / 3600);
  }
  if (leak.seconds_to_limit) leak.growth->limit = state.limit.number();
  return leak;
}

}  // namespace

void resource_counts(MemoryCase& it) {
  // A replay's threads come and go with its laps, and it opens nothing.
  if (it.cell.workload.makes_laps()) return;
  const auto& known = it.cell.process.state.holdings.resources;
  const double min_growth = it.cell.run.plan->min_growth;
  std::vector<std::pair<Finding, Measurement>> leaks;
  for (std::size_t index = 0; index < resources.size(); ++index) {
    const auto part = static_cast<Part>(static_cast<std::size_t>(Part::descriptors) + index);
    const std::string name(name_of(part));
    // What piles up, and how near the limit is, would be the known sites' doing.
    const ResourceState state =
        known.contains(name) && it.excused_share(part) == nullptr ? known.at(name) : ResourceState{};
    // Only the whole has the zombies, and a program's other counts rise with its processes.
    if (!(part == Part::processes ? it.is_whole() : it.has_parts())) continue;
    const Series counts =
        it.less_known(part, series_of_figure(it.subject.samples, resources.at(index).member));
    const double least = it.least_beside_known(
        part, part == Part::mappings ? threshold::mapping_growth : threshold::resource_growth);
    if (counts.empty()) continue;
    const double gain = counts.back().value - std::ranges::min(counts, {}, &Point::value).value;
    if (gain < least / threshold::age_factor) {
      it.pass({Unit::count, gain, least, part});
    } else if (state.pile_up.what == PileUp::anonymous_mappings && it.trends.memory == Trend::rising) {
      // A heap that grows takes more mappings, and that is no second fault.
      it.excuse({Unit::count, gain, std::nullopt, part});
    } else if (const double of_heap = mappings_of_runtimes_heap(it, state.pile_up);
               part == Part::mappings && gain <= of_heap) {
      it.excuse({Unit::count, gain, std::floor(of_heap), part});
    } else {
      Course& course = it.follow({part, titles_of_resources.at(index), counts,
                                  std::max(least, min_growth * counts.front().value),
                                  detect_trend(counts, {min_growth, least})});
      if (auto leak = judge_resource(it, course, state))
        leaks.emplace_back(std::move(*leak), course.growth());
    }
  }
  if (leaks.empty()) return;
  std::ranges::stable_sort(leaks, {},
                           [](const auto& each) { return each.first.seconds_to_limit.value_or(HUGE_VAL); });
  Finding& first = it.fail(leaks.front().first, leaks.front().second);
  for (const auto& [other, growth] : std::span(leaks).subspan(1)) {
    first.growth->further_resources.push_back(other.resource);
    it.decide(Outcome::fail, growth);
  }
}

}  // namespace heapsoak::rules
