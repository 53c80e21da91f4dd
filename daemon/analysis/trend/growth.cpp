#include "analysis/trend/growth.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/trend/levels.hpp"
#include "analysis/trend/shape.hpp"

namespace heapsoak::trend {
namespace {

// Long windows see slow growth through noise; short ones see growth that starts late.
constexpr std::array window_starts{warm_up_share, 0.3, 0.5, 0.7};

// Proof needs a small chance that the slope is not positive, and a gain of some multiple of the deepest
// fall, which is the series' own measure of its wander. More of one makes up for less of the other.
constexpr double proven_doubt = 0.002;
constexpr double wander_margin = 2;
constexpr double faint_doubt = 0.0001;
constexpr double least_wander_margin = 1.3;
constexpr double suspicious_doubt = 0.02;
// Levels that hardly ever fall need no model of noise, only enough separate rises.
constexpr double monotone_margin = 8;
constexpr double fewest_rises = 3.5;

// A final pause shorter than this share of the series leaves the question open.
constexpr double clear_pause = 0.17;

// Weighs windows from the longest to the shortest.
class Scales {
 public:
  Scales(ObservationView levels, const Window& shortest, Threshold threshold)
      : smooth_(running_median(levels, levels.size() >= 16 ? 1 : 0)),
        threshold_(threshold),
        present_(shortest.drift),
        wander_(deepest_fall(from_place(smooth_, warm_up_share))),
        prospect_(slowed_prospect(levels)) {}

  GrowthEvidence weigh(const Window& window) {
    const ObservationView smooth = ObservationView(smooth_).last(window.levels.size());
    const double slope = window.drift.slope();
    const double length = length_of(smooth);
    const double gain = std::min(slope * length, gain_of(smooth));
    if (gain <= wander_) return {};

    const double doubt = window.drift.chance_below(0);
    const bool proven = (doubt < proven_doubt && gain >= wander_margin * wander_) ||
                        (doubt < faint_doubt && gain >= least_wander_margin * wander_) ||
                        (gain >= monotone_margin * wander_ && count_rises(smooth) >= fewest_rises);
    if (!proven && doubt >= suspicious_doubt) return {};
    // A window speaks for the whole series, but for no more than twice its own length.
    const double reach = std::min(1 / length, 2.0);
    const double spread = gain_beside_step(smooth, slope);
    if (std::min(slope * length, 1.5 * spread) * reach < threshold_.over_series || spread < threshold_.seen) {
      return {Growth::too_small};
    }
    if (const std::optional<GrowthEvidence> end = find_end(window, smooth)) {
      ending_ = true;
      return *end;
    }
    if (is_two_steps(window.levels)) return {Growth::steps};
    if (proven) return {Growth::lasting};
    // Against a random walk, the worst of the noises, evidence grows with the root of time.
    const double lacking =
        std::max(std::pow(4 * window.drift.error() / slope, 2), wander_margin * wander_ / gain);
    return {Growth::unproven, 0, length * std::max(lacking - 1, 0.5)};
  }

 private:
  std::optional<GrowthEvidence> find_end(const Window& window, ObservationView smooth) const {
    const bool too_slow_now = present_.slope() + present_.error() < 0.75 * threshold_.over_series ||
                              (prospect_ && *prospect_ < threshold_.over_series);
    if (const double pause = final_pause(smooth); too_slow_now || pause > 0) {
      // Noise can fake a pause. Growth has ended only if the present rate is clearly below the earlier one.
      const bool slower = ending_ || present_.slope() + 1.5 * present_.error() < window.drift.slope();
      if (slower && (too_slow_now || pause > clear_pause)) return GrowthEvidence{Growth::stopped};
      return GrowthEvidence{Growth::levelling_off, 0, slower ? clear_pause : 0.5};
    }
    // Once a longer window has shown the growth ending, a shorter one must show that it does not.
    const Decay decay = measure_decay(window.levels);
    if (decay.surplus >= (ending_ ? 1 : -2)) return std::nullopt;
    const bool much_to_come = decay.to_come > std::max(threshold_.over_series, 0.03 * gain_of(smooth_));
    if (much_to_come && decay.surplus < -2) return GrowthEvidence{Growth::levelling_off, 0, 1};
    return GrowthEvidence{Growth::stopped};
  }

  Observations smooth_;
  Threshold threshold_;
  const Drift& present_;
  double wander_;
  std::optional<double> prospect_;
  bool ending_ = false;
};

}  // namespace

std::vector<Window> make_windows(ObservationView levels) {
  std::vector<Window> windows;
  for (const double start : window_starts) {
    const ObservationView part = from_place(levels, start);
    if (part.size() < fewest_levels) break;
    if (windows.empty() || part.size() < windows.back().levels.size()) windows.push_back({part, Drift(part)});
  }
  return windows;
}

GrowthEvidence weigh_growth(ObservationView levels, const std::vector<Window>& windows, Threshold threshold) {
  Scales scales(levels, windows.back(), threshold);
  GrowthEvidence strongest;
  for (std::size_t i = 0; i < windows.size() && strongest.growth != Growth::lasting; ++i) {
    const GrowthEvidence evidence = scales.weigh(windows[i]);
    if (evidence.growth > strongest.growth) strongest = {evidence.growth, i, evidence.wait};
  }
  return strongest;
}

}  // namespace heapsoak::trend
