#include "analysis/checks/resource_leaks.hpp"

#include <cmath>

#include "analysis/measures.hpp"
#include "analysis/memory/memory_series.hpp"

namespace heapsoak {
namespace {

// Less than this is no finding. Allocators and runtimes add mappings by the dozen for a long time.
double least_gain_of(const Resource& resource) { return resource.count == &Sample::mappings ? 256 : 16; }

std::string_view advice_on(const Resource& resource, const PileUp& pile_up) {
  if (resource.count == &Sample::descriptors)
    return "No allocator will help. Look for a path, often that of an error, on which they are not closed.";
  if (resource.count == &Sample::threads)
    return "No allocator will help. Look for threads that wait for ever, or for a pool that has no bound.";
  if (pile_up.what.starts_with("zombies"))
    return "No allocator will help. Their parent must wait for each child that has ended, or ignore SIGCHLD.";
  if (resource.count == &Sample::processes)
    return "No allocator will help. Look for children that are started and never told to end.";
  if (pile_up.what == "thread stacks")
    return "No allocator will help. A thread that has ended keeps its stack until it is joined or detached.";
  return "No allocator will help. Look for mmap without munmap.";
}

std::optional<Finding> judge_resource(const CellRecord& cell, const Resource& resource,
                                      const ResourceState& state, std::vector<std::string>& doubts) {
  const std::span<const Sample> samples =
      after_warm_up(cell, cell.process.samples.within(cell.run.detailed_span()));
  const Series counts = series_of_figure(samples, resource.count);
  if (counts.empty() ||
      counts.back().value - std::ranges::min(counts, {}, &Point::value).value < least_gain_of(resource))
    return std::nullopt;
  const TrendResult rise = detect_trend(counts, {cell.run.plan->min_growth, least_gain_of(resource)});
  const double room = state.limit && state.used ? static_cast<double>(*state.limit - *state.used) : HUGE_VAL;
  // At the limit the count is level, and no better for it.
  const bool is_at_limit = room <= 2;
  const std::string rose = fmt::format("Its {} rose from {} to {}", resource.name,
                                       format_count(std::llround(counts.front().value)),
                                       format_count(std::llround(counts.back().value)));
  if (rise.trend != Trend::rising && !is_at_limit) {
    if (rise.trend == Trend::inconclusive && doubts.empty())
      doubts.push_back(fmt::format("{}, and cannot be judged yet: {}.", rose, rise.reason));
    return std::nullopt;
  }
  Finding leak{.kind = FindingKind::resource_leak,
               .advice = std::string(advice_on(resource, state.pile_up)),
               .resource = std::string(resource.name)};
  leak.message = rose + (is_at_limit ? "." : ", and keep rising.");
  if (!state.pile_up.what.empty()) leak.message += fmt::format(" What piles up is {}.", state.pile_up.what);
  if (is_at_limit) {
    leak.seconds_to_limit = 0;
    leak.message += fmt::format(" The limit of {} has been reached.", format_count(*state.limit));
  } else if (const double per_second = *rise.slope * call_rate(samples).value_or(0); per_second > 0) {
    leak.growth_per_hour = per_second * 3600;
    leak.message +=
        fmt::format(" That is {} an hour at this run's pace.", format_number(*leak.growth_per_hour));
    if (std::isinf(room)) return leak;
    leak.seconds_to_limit = room / per_second;
    leak.message += fmt::format(" The limit of {} would be reached in {}.", format_count(*state.limit),
                                format_seconds(*leak.seconds_to_limit));
  }
  return leak;
}

}  // namespace

void judge_resources(const CellRecord& cell, TrendJudgement& judgement) {
  // A replay's threads come and go with its laps, and it opens nothing.
  if (cell.workload.makes_laps()) return;
  std::vector<Finding> leaks;
  for (const Resource& resource : resources) {
    const auto& known = cell.process.state.holdings.resources;
    const auto state = known.find(std::string(resource.name));
    // A heap that grows takes more mappings, and that is no second fault.
    if (state == known.end() ||
        (state->second.pile_up.what == "anonymous mappings" && judgement.memory == Trend::rising))
      continue;
    if (auto leak = judge_resource(cell, resource, state->second, judgement.doubts))
      leaks.push_back(std::move(*leak));
  }
  if (leaks.empty()) return;
  std::ranges::stable_sort(leaks, {},
                           [](const Finding& each) { return each.seconds_to_limit.value_or(HUGE_VAL); });
  for (const Finding& other : std::span(leaks).subspan(1))
    leaks.front().message += fmt::format(" Its {} keep rising too.", other.resource);
  judgement.findings.push_back(leaks.front());
}

}  // namespace heapsoak
