#include "analysis/trend/levels.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/trend/cycle.hpp"
#include "analysis/trend/drift.hpp"

namespace heapsoak::trend {
namespace {

constexpr std::size_t block_count = 40;

// Block medians hide short spikes. A spike that fills a block, as in a short series, is levelled here.
Observations without_outliers(Observations levels) {
  std::vector<double> changes;
  for (std::size_t i = 1; i < levels.size(); ++i) {
    changes.push_back(std::abs(levels[i].value - levels[i - 1].value));
  }
  if (changes.empty()) return levels;
  const double limit = 4 * *median_of(changes);
  Observations smooth = running_median(levels, 2);
  if (const std::size_t last = levels.size() - 1; last >= 4) {
    // The last two have too few neighbours, so the line that leads up to them stands in as one.
    const double change = (smooth[last - 2].value - smooth[last - 4].value) / 2;
    for (const std::size_t i : {last - 1, last}) {
      smooth[i].value = *median_of(
          {levels[i].value, levels[i == last ? last - 1 : last].value, smooth[i - 1].value + change});
    }
  }
  for (std::size_t i = 0; i < levels.size(); ++i) {
    if (std::abs(levels[i].value - smooth[i].value) > limit) levels[i].value = smooth[i].value;
  }
  return levels;
}

// One step up that dwarfs every other change is an event, not growth. Left in, it would pass for noise and
// hide the growth around it.
Observations without_step(Observations levels) {
  const std::size_t first = levels.size() - from_place(levels, warm_up_share).size();
  if (levels.size() < first + 12) return levels;
  std::vector<double> slopes;
  for (std::size_t i = first + 1; i < levels.size(); ++i) {
    slopes.push_back((levels[i].value - levels[i - 1].value) / (levels[i].time - levels[i - 1].time));
  }
  const double usual = *median_of(slopes);
  std::vector<double> jumps(levels.size());
  for (std::size_t i = first + 1; i < levels.size(); ++i) {
    jumps[i] = levels[i].value - levels[i - 1].value - usual * (levels[i].time - levels[i - 1].time);
  }
  // A step may straddle a block, and so take a neighbour along.
  const auto at = static_cast<std::size_t>(std::ranges::max_element(jumps) - jumps.begin());
  const auto is_in_step = [&](std::size_t i) { return i + 1 >= at && i <= at + 1; };
  double other = 0;
  for (std::size_t i = 0; i < jumps.size(); ++i)
    other = std::max(other, is_in_step(i) ? 0 : std::abs(jumps[i]));
  if (jumps[at] <= 3.1 * other) return levels;
  double height = 0;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    if (is_in_step(i) && std::abs(jumps[i]) > other) height += jumps[i];
    levels[i].value -= height;
  }
  return levels;
}

Observations clean_medians(ObservationView samples) {
  return without_step(without_outliers(block_medians(samples, block_count)));
}

// The doubt that these levels leave about a slope, with a penalty for having few of them.
double blur(const Observations& levels) {
  const ObservationView judged = from_place(levels, warm_up_share);
  if (judged.size() < fewest_levels) return HUGE_VAL;
  return Drift(judged).error() * (1 + 3 / static_cast<double>(judged.size() - 2));
}

// How far levels lie from the middle of their neighbours. Unlike blur, it does not mind a bend.
double roughness(const Observations& levels) {
  double sum = 0;
  for (std::size_t i = levels.size() / 8 + 1; i + 1 < levels.size(); ++i) {
    sum += std::abs(levels[i - 1].value - 2 * levels[i].value + levels[i + 1].value);
  }
  return sum;
}

// How often the samples fall by a good share of their deepest fall.
std::size_t count_troughs(ObservationView samples) {
  const double depth = 0.21 * deepest_fall(running_median(samples, 1));
  std::size_t troughs = 0;
  bool falling = false;
  double turn = samples.front().value;
  for (const Observation& sample : samples) {
    turn = falling ? std::min(turn, sample.value) : std::max(turn, sample.value);
    if (std::abs(sample.value - turn) <= depth) continue;
    falling = !falling;
    troughs += falling ? 1 : 0;
    turn = sample.value;
  }
  return troughs;
}

}  // namespace

Observations find_levels(ObservationView samples) {
  Observations best = clean_medians(samples);
  // Only a series that goes down as well as up has anything to see through. Stairs stay stairs.
  const ObservationView judged = from_place(best, warm_up_share);
  if (judged.size() < fewest_levels) return best;
  const auto [least, most] = std::ranges::minmax(judged, {}, &Observation::value);
  if (deepest_fall(judged) <= 0.02 * (most.value - least.value)) return best;

  // Another view must be much sharper than the plain one, or choosing it would be choosing luck.
  double to_beat = blur(best) / 1.7;
  const auto consider = [&](Observations levels) {
    const double doubt = blur(levels);
    const bool smoother = levels.size() == best.size() && roughness(levels) < 0.4 * roughness(best);
    if (doubt >= to_beat && !smoother) return;
    to_beat = std::min(to_beat, 0.8 * doubt);
    best = std::move(levels);
  };
  if (const auto rest = without_cycle(samples)) consider(clean_medians(*rest));
  // Fewer blocks hide steps and wander too, so they are used only where most of them hold a trough.
  const std::size_t troughs = count_troughs(samples);
  for (const std::size_t count : std::array<std::size_t, 4>{block_count, 20, 12, 8}) {
    const bool has_reason = count == block_count || 3 * troughs >= 2 * count;
    if (has_reason && samples.size() >= 3 * count) consider(without_step(block_floors(samples, count)));
  }
  return best;
}

}  // namespace heapsoak::trend
