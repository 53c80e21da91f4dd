#include "analysis/trend/restarts.hpp"

#include <algorithm>

namespace heapsoak::trend {
namespace {

// One more is in doubt, and more than that are a collector's.
constexpr std::size_t most_unmarked_restarts = 2;

struct Drop {
  std::size_t at = 0;   // the first sample after it
  bool deep = false;    // large, and between two stretches that last
  bool marked = false;  // by a gap in the sampling
};

// A process that restarts usually misses a sample or more.
bool follows_gap(ObservationView samples, std::size_t at) {
  const auto interval = [&](std::size_t i) { return samples[i].time - samples[i - 1].time; };
  double usual = 0;
  for (std::size_t i = at - std::min<std::size_t>(at - 1, 6); i < std::min(at + 7, samples.size()); ++i) {
    if (i != at) usual = std::max(usual, interval(i));
  }
  return interval(at) > 1.73 * usual;
}

std::vector<Drop> find_drops(ObservationView samples, double least_drop) {
  const std::size_t reach = std::clamp<std::size_t>(samples.size() / 100, 1, 3);
  const std::size_t lasting = std::clamp<std::size_t>(samples.size() / 8, 3, 11);
  const Observations smooth = running_median(samples, reach);
  const auto [least, most] =
      std::ranges::minmax(ObservationView(smooth).subspan(smooth.size() / 8), {}, &Observation::value);
  const double large = std::max(least_drop, 0.41 * (most.value - least.value));
  const auto fall_at = [&](std::size_t i) { return samples[i - 1].value - samples[i].value; };

  std::vector<Drop> drops;
  for (std::size_t i = 2; i < smooth.size(); ++i) {
    // Two intervals, because a condensed sample may straddle the drop.
    if (smooth[i - 2].value - smooth[i].value <= large / 3) continue;
    const std::size_t last = std::min(i + reach, samples.size() - 1);
    std::size_t at = i - 1;
    for (std::size_t j = i; j <= last; ++j) at = fall_at(j) > fall_at(at) ? j : at;
    // The end of a spike has no high stretch before it, and a dip has no low stretch after it.
    const double before = median_value(samples.first(at).last(std::min(at, lasting)));
    const double after = median_value(samples.subspan(at, std::min(samples.size() - at, lasting)));
    const bool deep = before - smooth[last].value >= large && before - after >= large / 4;
    if (deep || smooth[i - 2].value - smooth[last].value >= large / 2)
      drops.push_back({at, deep, follows_gap(samples, at)});
    i = last + 1;
  }
  return drops;
}

}  // namespace

Lives split_lives(ObservationView samples, double least_drop) {
  std::vector<Drop> drops = find_drops(samples, least_drop);
  Lives lives;
  if (2 * std::ranges::count(drops, true, &Drop::marked) > std::ssize(drops)) {
    std::erase_if(drops, [](const Drop& drop) { return !drop.marked && !drop.deep; });
  } else if (drops.size() <= most_unmarked_restarts + 1) {
    lives.doubtful = drops.size() > most_unmarked_restarts;
    // A restart goes back to about where the series began; a collector stops above that.
    std::erase_if(drops, [&](const Drop& drop) {
      const double bottom = samples[std::min(drop.at + 1, samples.size() - 1)].low;
      const double lowest = std::min(bottom, samples[drop.at].low);
      return !drop.deep || lowest - samples.front().low > 0.51 * (samples[drop.at - 1].value - lowest);
    });
  } else {
    drops.clear();
  }
  std::size_t first = 0;
  drops.push_back({samples.size()});
  for (const Drop& drop : drops) {
    lives.parts.push_back(samples.subspan(first, drop.at - first));
    first = drop.at;
  }
  return lives;
}

}  // namespace heapsoak::trend
