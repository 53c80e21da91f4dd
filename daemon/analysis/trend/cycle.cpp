#include "analysis/trend/cycle.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace heapsoak::trend {
namespace {

constexpr std::size_t most_grid_points = 256;
constexpr std::size_t fewest_grid_points = 24;

// The values at evenly spaced times from 0 to 1, with lone spikes taken out.
std::vector<double> resample(ObservationView samples) {
  const std::size_t count = std::min(samples.size(), most_grid_points);
  const Observations smooth = running_median(samples, 1 + samples.size() / (2 * count));
  std::vector<double> grid(count);
  std::size_t next = 1;
  for (std::size_t i = 0; i < count; ++i) {
    const double time = static_cast<double>(i) / static_cast<double>(count - 1);
    while (next + 1 < smooth.size() && smooth[next].time < time) ++next;
    const Observation& before = smooth[next - 1];
    const double share = (time - before.time) / std::max(smooth[next].time - before.time, 1e-12);
    grid[i] = std::lerp(before.value, smooth[next].value, std::clamp(share, 0.0, 1.0));
  }
  return grid;
}

// How much the change over `lag` varies. A line adds nothing to it, wander makes it grow with the lag,
// and a cycle makes it collapse at each multiple of its period.
double mismatch(std::span<const double> grid, std::size_t lag) {
  const std::size_t count = grid.size() - lag;
  double mean = 0;
  for (std::size_t i = 0; i < count; ++i) mean += grid[i + lag] - grid[i];
  mean /= static_cast<double>(count);
  double sum = 0;
  for (std::size_t i = 0; i < count; ++i) sum += std::abs(grid[i + lag] - grid[i] - mean);
  return sum / static_cast<double>(count);
}

// Where between its neighbours the V-shaped dip at `lag` has its point.
double dip_position(const std::vector<double>& curve, std::size_t lag) {
  const double depth = std::max(curve[lag - 1], curve[lag + 1]) - curve[lag];
  const double shift = depth > 0 ? (curve[lag - 1] - curve[lag + 1]) / (2 * depth) : 0;
  return static_cast<double>(lag) + std::clamp(shift, -0.5, 0.5);
}

// In grid steps. A multiple of the true period serves as well, so the deepest dip is taken.
std::optional<double> find_period(std::span<const double> grid) {
  std::vector<double> curve(grid.size() * 2 / 5 + 2);
  grid = grid.subspan(grid.size() / 8);  // warm-up is not part of the pattern
  for (std::size_t lag = 1; lag < curve.size(); ++lag) curve[lag] = mismatch(grid, lag);
  const auto [least, most] = std::ranges::minmax(grid);
  double peak = 0;
  double deepest = 0.5;
  std::optional<double> period;
  for (std::size_t lag = 2; lag + 1 < curve.size(); ++lag) {
    peak = std::max(peak, curve[lag - 1]);
    const bool dip = curve[lag] <= curve[lag - 1] && curve[lag] <= curve[lag + 1];
    if (!dip || peak <= 1e-3 * (most - least)) continue;
    const double depth = curve[lag] / peak + 0.05;
    if (depth >= deepest) continue;
    deepest = 0.8 * depth;  // a longer period is seen fewer times, so it must be clearly better
    period = dip_position(curve, lag);
  }
  return period;
}

// The mean over one period around each grid point, continued as a line to both ends.
std::vector<double> period_means(const std::vector<double>& grid, double period) {
  const auto width = static_cast<std::size_t>(std::lround(period));
  std::vector<double> sums(grid.size() + 1);
  std::partial_sum(grid.begin(), grid.end(), sums.begin() + 1);
  const std::size_t last = grid.size() - width;
  const auto mean_from = [&](std::size_t first) {
    return (sums[first + width] - sums[first]) / static_cast<double>(width);
  };
  std::vector<double> means(grid.size());
  for (std::size_t i = 0; i < grid.size(); ++i) {
    const std::size_t first = std::min(i - std::min(i, width / 2), last);
    const std::size_t from = std::min(first - std::min(first, width / 2), last - width);
    const double slope = (mean_from(from + width) - mean_from(from)) / static_cast<double>(width);
    const double centre = static_cast<double>(first) + static_cast<double>(width - 1) / 2;
    means[i] = mean_from(first) + slope * (static_cast<double>(i) - centre);
  }
  return means;
}

}  // namespace

std::optional<Observations> without_cycle(ObservationView samples) {
  if (samples.size() < fewest_grid_points) return std::nullopt;
  const std::vector<double> grid = resample(samples);
  const std::optional<double> period = find_period(grid);
  if (!period) return std::nullopt;

  const std::vector<double> means = period_means(grid, *period);
  const auto steps = static_cast<double>(grid.size() - 1);
  const double phase_count = std::ceil(std::min(*period, 48.0) - 0.37);
  const auto phase_of = [&](const Observation& sample) {
    const double turns = (sample.time * steps + 0.37) / *period;
    return static_cast<std::size_t>((turns - std::floor(turns)) * phase_count);
  };
  std::vector<std::vector<double>> swings(static_cast<std::size_t>(phase_count));
  for (const Observation& sample : samples) {
    swings[phase_of(sample)].push_back(sample.value - means[std::lround(sample.time * steps - 0.013)]);
  }
  std::vector<double> pattern;
  pattern.reserve(swings.size());
  for (std::vector<double>& swing : swings) pattern.push_back(median_of(swing).value_or(0));
  // Stairs are a line plus a pattern too, but only a pattern that the series really goes down in is a cycle.
  const auto [least, most] = std::ranges::minmax(pattern);
  if (deepest_fall(running_median(samples, 1)) < 0.4 * (most - least)) return std::nullopt;
  Observations rest(samples.begin(), samples.end());
  for (Observation& sample : rest) sample.value -= pattern[phase_of(sample)];
  return rest;
}

}  // namespace heapsoak::trend
