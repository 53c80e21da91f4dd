#include "analysis/memory/chart_points.hpp"

#include "analysis/measures.hpp"

namespace heapsoak {
namespace {

// The highest live bytes of the stretch that has samples on both sides of a age, or one right at it.
Figure live_at(const CellRecord& cell, std::span<const SampleStretch> counted, std::int64_t age) {
  if (!frees_unknown_because(cell).empty()) return {};
  const auto found = std::ranges::lower_bound(counted, age, {}, &SampleStretch::age);
  return found != counted.end() && found->first_sample_age <= age ? found->live.high
                                                                  : live_bytes_at(cell, age);
}

}  // namespace

std::vector<ChartPoint> chart_points_of(const CellRecord& cell, std::size_t most_points) {
  const std::vector<SampleStretch> counted =
      cell.counting != nullptr ? cell.counting->sample_timeline.outline() : std::vector<SampleStretch>();
  std::vector<ChartPoint> points;
  for (const SampleStretch& stretch : cell.process.sample_timeline.outline(most_points - 1)) {
    const Sample fullest{.resident_bytes = stretch.resident.high,
                         .harness_bytes = stretch.fullest.harness,
                         .held_bytes = stretch.fullest.held};
    points.push_back({stretch, account_of(fullest, live_at(cell, counted, stretch.fullest.age))});
  }
  // A runaway is stopped inside a call, where only the supervisor's own reading has seen its size.
  const Sample& latest = cell.process.state.latest;
  if (!points.empty() &&
      latest.peak_resident_bytes.value_or(0) > points.back().stretch.peak_resident.value_or(0)) {
    points.push_back({{.age = latest.age,
                       .time_ns = std::max(latest.time_ns, points.back().stretch.time_ns + 1000),
                       .resident = {latest.resident_bytes, latest.resident_bytes},
                       .peak_resident = latest.peak_resident_bytes}});
  }
  return points;
}

std::vector<SampleStretch> live_chart_points_of(const CellRecord& cell, std::size_t most_points) {
  const std::span<const Sample> samples = cell.process.samples.all();
  if (cell.counting == nullptr || samples.empty() || !frees_unknown_because(cell).empty()) return {};
  std::vector<SampleStretch> stretches = cell.counting->sample_timeline.outline(most_points);
  std::erase_if(stretches, [&](const SampleStretch& each) { return each.age > samples.back().age; });
  return stretches;
}

}  // namespace heapsoak
