#include "analysis/trend/observations.hpp"

#include <algorithm>
#include <cmath>

namespace heapsoak::trend {
namespace {

constexpr std::size_t most_samples = 1024;
// Evenly spaced samples fall exactly on block edges, where rounding would let the unit of time choose
// their block. So every edge is moved by this much.
constexpr double edge_shift = 1.37e-5;

// Shortens gaps until none is over about a tenth of the whole, so that a gap cannot empty most blocks.
void set_places(Observations& samples) {
  const double share = std::max(0.1, 2.0 / static_cast<double>(samples.size()));
  double longest = share;
  for (int round = 0; round < 32; ++round) {
    for (std::size_t i = 1; i < samples.size(); ++i) {
      samples[i].place = samples[i - 1].place + std::min(samples[i].time - samples[i - 1].time, longest);
    }
    if (longest <= 1.13 * share * samples.back().place) break;
    longest = share * samples.back().place;
  }
  const double total = std::max(samples.back().place, 1e-300);
  for (Observation& sample : samples) sample.place /= total;
}

Observations normalise(Observations samples, double start, double span) {
  for (Observation& sample : samples) sample.time = (sample.time - start) / span;
  samples.front().place = 0;
  set_places(samples);
  return samples;
}

}  // namespace

Observations condense(std::span<const Point> points) {
  // Runs of equal count, not of equal time, so that a dense burst or a gap loses no detail elsewhere.
  const std::size_t count = std::min(points.size(), most_samples);
  Observations samples(count);
  std::vector<double> values;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t first = i * points.size() / count;
    const auto run = points.subspan(first, (i + 1) * points.size() / count - first);
    values.resize(run.size());
    std::ranges::transform(run, values.begin(), &Point::value);
    samples[i].time = run[(run.size() - 1) / 2].time / 2 + run[run.size() / 2].time / 2;
    samples[i].low = std::ranges::min(values);
    samples[i].value = *median_of(values);
  }
  return normalise(std::move(samples), points.front().time, points.back().time - points.front().time);
}

Observations stretch(ObservationView part) {
  return normalise({part.begin(), part.end()}, part.front().time, length_of(part));
}

std::vector<ObservationView> cut(ObservationView samples, std::size_t count) {
  std::vector<ObservationView> blocks;
  for (std::size_t i = 1; i <= count; ++i) {
    const ObservationView rest = from_place(samples, static_cast<double>(i) / static_cast<double>(count));
    const std::size_t size = samples.size() - (i == count ? 0 : rest.size());
    if (size > 0) blocks.push_back(samples.first(size));
    samples = rest;
  }
  return blocks;
}

Observations block_medians(ObservationView samples, std::size_t count) {
  Observations medians;
  for (const ObservationView block : cut(samples, count)) {
    const Observation& before = block[(block.size() - 1) / 2];
    const Observation& after = block[block.size() / 2];
    const double value = median_value(block);
    medians.push_back({(before.time + after.time) / 2, (before.place + after.place) / 2, value, value});
  }
  return medians;
}

Observations block_floors(ObservationView samples, std::size_t count) {
  Observations floors;
  for (const ObservationView block : cut(samples, count)) {
    const Observation& lowest = *std::ranges::min_element(block, {}, &Observation::low);
    floors.push_back({lowest.time, lowest.place, lowest.low, lowest.low});
  }
  return floors;
}

ObservationView from_place(ObservationView samples, double place) {
  return {std::ranges::lower_bound(samples, place - edge_shift, {}, &Observation::place), samples.end()};
}

Observations running_median(ObservationView samples, std::size_t reach) {
  Observations smooth(samples.begin(), samples.end());
  std::vector<double> values;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const std::size_t side = std::min({reach, i, samples.size() - 1 - i});
    values.resize(2 * side + 1);
    std::ranges::transform(samples.subspan(i - side, values.size()), values.begin(), &Observation::value);
    smooth[i].value = *median_of(values);
  }
  return smooth;
}

}  // namespace heapsoak::trend
