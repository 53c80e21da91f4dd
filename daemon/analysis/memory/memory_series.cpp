#include "analysis/memory/memory_series.hpp"

#include <cmath>

#include "analysis/measures.hpp"

namespace heapsoak {
namespace {

constexpr std::int64_t most_points = 400;

// Samples are dense while a process is young. Spacing them evenly keeps its youth from outvoting its age.
template <typename Read>
Series series_of(std::span<const Sample> samples, Read read) {
  Series series;
  if (samples.empty()) return series;
  const std::int64_t spacing = (samples.back().age - samples.front().age) / most_points;
  std::int64_t next = 1;
  for (const Sample& sample : samples) {
    const Figure value = read(sample);
    if (!value || (sample.age < next && (&sample != &samples.back() || series.empty()))) continue;
    series.push_back({static_cast<double>(sample.age), static_cast<double>(*value)});
    next = sample.age + spacing;
  }
  return series;
}

// The resident size, with each part that is judged apart or not at all held at its last value: clean pages of
// files, shared memory, and in a command what the probe takes as it fills. A sample that lacks a part has the
// one before.
std::vector<Sample> without_drift(std::span<const Sample> samples) {
  std::vector<Sample> steadied(samples.begin(), samples.end());
  const Sample* full = last_with_parts(samples);
  const bool has_probe = full != nullptr && full->code_bytes;
  for (const auto part :
       {&Sample::code_bytes, &Sample::file_bytes, &Sample::shared_bytes, &Sample::harness_bytes}) {
    if (full == nullptr || !(full->*part) || (part == &Sample::harness_bytes && !has_probe)) continue;
    std::int64_t drift = 0;
    for (Sample& each : steadied) {
      if (each.*part) drift = *std::exchange(each.*part, full->*part) - *(full->*part);
      if (each.resident_bytes) each.resident_bytes = *each.resident_bytes - drift;
    }
  }
  Figure swapped;
  for (Sample& each : steadied)
    swapped = each.swapped_bytes = each.swapped_bytes ? each.swapped_bytes : swapped;
  return steadied;
}

}  // namespace

std::span<const Sample> after_warm_up(const CellRecord& cell, std::span<const Sample> samples) {
  const WarmUp& warm_up = cell.workload.warm_up;
  const auto is_warming_up = [&](const Sample& each) {
    return each.age < warm_up.calls ||
           Duration(each.time_ns - cell.process.samples.all().front().time_ns) < warm_up.time;
  };
  return {std::ranges::partition_point(samples, is_warming_up), samples.end()};
}

Series series_of_figure(std::span<const Sample> samples, Figure Sample::*figure) {
  return series_of(samples, [&](const Sample& each) { return each.*figure; });
}

MemorySeries memory_series(std::span<const Sample> samples, std::span<const Sample> counting) {
  if (samples.empty()) return {};
  counting = {std::ranges::lower_bound(counting, samples.front().age, {}, &Sample::age),
              std::ranges::upper_bound(counting, samples.back().age, {}, &Sample::age)};
  const std::vector<Sample> steadied = without_drift(samples);
  const auto judged = [&](auto read) { return series_of(steadied, read); };
  const auto plain = [&](Figure Sample::*figure) { return series_of_figure(samples, figure); };
  const auto outside = [](const Sample& each) { return account_of(each, {}).outside; };
  return {.resident = judged([](const Sample& each) {
            return each.resident_bytes ? *each.resident_bytes + each.swapped_bytes.value_or(0) : Figure();
          }),
          .held = plain(&Sample::held_bytes),
          .outside = judged(outside),
          .stacks = plain(&Sample::stack_bytes),
          .files = plain(&Sample::file_bytes),
          .shared = series_of(samples, shared_memory_in),
          .unmapped_shared = plain(&Sample::unmapped_shared_bytes),
          .shared_capacity = plain(&Sample::shared_capacity_bytes),
          .fork_shared = plain(&Sample::fork_shared_bytes),
          .swapped = plain(&Sample::swapped_bytes),
          .active = series_of(samples, [](const Sample& each) { return each.allocator_active_bytes; }),
          .live = series_of(counting, [](const Sample& each) { return each.live_bytes; }),
          .live_blocks = series_of(counting, gate::live_blocks_in),
          .peak_live = series_of(counting, [](const Sample& each) { return each.peak_live_bytes; }),
          .held_where_counted = series_of(
              counting,
              [](const Sample& each) { return each.touched_bytes ? each.touched_bytes : each.held_bytes; }),
          .frees = series_of_figure(counting, &Sample::frees)};
}

MemorySeries touched_memory_series(std::span<const Sample> samples, std::span<const Sample> counting) {
  MemorySeries series = memory_series(samples, counting);
  series.resident = series.held = series_of(samples, [](const Sample& each) { return each.touched_bytes; });
  return series;
}

Series less_multiple_of(const Series& series, double factor, const Series& other) {
  Series rest;
  for (const Point& point : series) {
    const auto after = std::ranges::lower_bound(other, point.time, {}, &Point::time);
    if (after == other.end()) break;
    const Point& before = after == other.begin() ? *after : *(after - 1);
    const double share =
        after->time > before.time ? (point.time - before.time) / (after->time - before.time) : 0;
    rest.push_back(
        {point.time, point.value - factor * (before.value + share * (after->value - before.value))});
  }
  return rest;
}

bool floor_climbs(const Series& series) {
  constexpr std::size_t parts = 12;
  const std::span<const Point> late = std::span(series).subspan(series.size() / 4);
  if (late.size() < 2 * parts) return false;
  double up = 0;
  double down = 0;
  std::size_t climbs = 0;
  std::optional<double> previous;
  for (std::size_t part = 0; part < parts; ++part) {
    const auto first = late.begin() + static_cast<std::ptrdiff_t>(late.size() * part / parts);
    const auto last = late.begin() + static_cast<std::ptrdiff_t>(late.size() * (part + 1) / parts);
    const double floor = std::ranges::min_element(first, last, {}, &Point::value)->value;
    const double change = floor - previous.value_or(floor);
    (change > 0 ? up : down) += std::abs(change);
    climbs += change > 0 ? 1 : 0;
    previous = floor;
  }
  return climbs >= 4 && down <= up / 50;
}

bool filling_has_stopped(const TrendResult& steps, const Series& held) {
  if (!steps.last_step || held.empty()) return false;
  const auto last_before = [&](double time) -> const Point& {
    return *(std::ranges::lower_bound(held.begin() + 1, held.end(), time, {}, &Point::time) - 1);
  };
  const double stretch = (held.back().time - *steps.last_step) / 3;
  const auto gain_up_to = [&](const Point& end) { return end.value - last_before(end.time - stretch).value; };
  const double expected = *steps.slope * stretch;
  return gain_up_to(last_before(*steps.last_step)) > expected / 2 && gain_up_to(held.back()) < expected / 4;
}

}  // namespace heapsoak
