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

// The samples that spacing leaves out have low points too.
Series lows_at(Series live, std::span<const Sample> samples) {
  auto sample = samples.begin();
  bool has_any = false;
  for (Point& point : live) {
    for (; sample != samples.end() && static_cast<double>(sample->age) <= point.time; ++sample) {
      has_any = has_any || sample->lowest_live_bytes;
      point.value = std::min(point.value, sample->lowest_live_bytes.number().value_or(point.value));
    }
  }
  return has_any ? live : Series();
}

double value_at(const Series& series, double time) {
  const auto after = std::ranges::lower_bound(series, time, {}, &Point::time);
  if (after == series.end()) return series.back().value;
  if (after == series.begin() || after->time == time) return after->value;
  const Point& before = *(after - 1);
  return std::lerp(before.value, after->value, (time - before.time) / (after->time - before.time));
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
          .runtime_room = plain(&Sample::runtime_room_bytes),
          .active = series_of(samples, [](const Sample& each) { return each.allocator_active_bytes; }),
          .live = series_of(counting, [](const Sample& each) { return each.live_bytes; }),
          .lowest_live = lows_at(series_of_figure(counting, &Sample::live_bytes), counting),
          .live_blocks = series_of(counting, gate::live_blocks_in),
          .peak_live = series_of(counting, [](const Sample& each) { return each.peak_live_bytes; }),
          .held_where_counted = series_of(
              counting,
              [](const Sample& each) { return each.touched_bytes ? each.touched_bytes : each.held_bytes; }),
          .frees = series_of_figure(counting, &Sample::frees)};
}

MemorySeries watched_memory_series(std::span<const Sample> samples, std::span<const Sample> counting) {
  const auto is_glance = [](const Sample& each) { return each.mappings && !each.has_parts(); };
  std::vector<Sample> full;
  std::ranges::remove_copy_if(samples, std::back_inserter(full), is_glance);
  return memory_series(full, counting);
}

MemorySeries touched_memory_series(std::span<const Sample> samples, std::span<const Sample> counting) {
  MemorySeries series = memory_series(samples, counting);
  series.resident = series.held = series_of(samples, [](const Sample& each) { return each.touched_bytes; });
  return series;
}

Series less_multiple_of(const Series& series, double factor, const Series& other) {
  Series rest;
  for (const Point& point : series) {
    if (other.empty() || point.time > other.back().time) break;
    rest.push_back({point.time, point.value - factor * value_at(other, point.time)});
  }
  return rest;
}

Series held_at_last_value(const Series& series, const Series& part) {
  if (part.empty()) return series;
  // Between its own points a part is not known well enough to be taken away.
  const bool is_sparse =
      10 * part.size() < 9 * series.size() && !series.empty() &&
      part.back().time - part.front().time > 0.9 * (series.back().time - series.front().time);
  Series rest;
  for (const Point& point : is_sparse ? part : series)
    rest.push_back(
        {point.time, value_at(series, point.time) - value_at(part, point.time) + part.back().value});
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
