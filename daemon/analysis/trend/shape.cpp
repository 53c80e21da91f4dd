#include "analysis/trend/shape.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/trend/drift.hpp"

namespace heapsoak::trend {
namespace {

// A rate that decays like 1/age adds up without limit. One that decays faster than this power soon ends.
constexpr double ending_power = 2.5;

// Shares of the series. A pause at the end says nothing below the first, and ends growth above the second.
constexpr double shortest_pause = 0.11;
constexpr double certain_pause = 0.33;

struct Straight {
  double slope = 0;
  double explained = 0;  // of the sum of squares about the mean
};

Straight fit_straight(ObservationView levels) {
  double mean_time = 0;
  for (const Observation& level : levels) mean_time += level.time / static_cast<double>(levels.size());
  double squares = 0;
  double products = 0;
  for (const Observation& level : levels) {
    squares += (level.time - mean_time) * (level.time - mean_time);
    products += (level.time - mean_time) * (level.value - levels.front().value);
  }
  return {products / squares, products * products / squares};
}

}  // namespace

double least_squares_slope(ObservationView levels) { return fit_straight(levels).slope; }

double count_rises(ObservationView levels) {
  double squares = 0;
  for (std::size_t i = 1; i < levels.size(); ++i) {
    const double change = levels[i].value - levels[i - 1].value;
    squares += change * change;
  }
  return squares > 0 ? gain_of(levels) * std::abs(gain_of(levels)) / squares : 0;
}

double gain_beside_step(ObservationView levels, double slope) {
  double step = 0;
  const std::size_t reach = levels.size() >= 10 ? 2 : 1;
  for (std::size_t i = reach; i < levels.size(); ++i) {
    const ObservationView part = levels.subspan(i - reach, reach + 1);
    step = std::max(step, gain_of(part) - slope * length_of(part));
  }
  return gain_of(levels) - step;
}

bool is_two_steps(ObservationView levels) {
  std::vector<double> sums{0};
  double squares = 0;
  for (const Observation& level : levels) {
    const double value = level.value - levels.front().value;
    sums.push_back(sums.back() + value);
    squares += value * value;
  }
  const auto explained = [&](std::size_t first, std::size_t end) {
    return std::pow(sums[end] - sums[first], 2) / static_cast<double>(end - first);
  };
  const std::size_t size = levels.size();
  double by_steps = 0;
  for (std::size_t a = 1; a < size; ++a) {
    for (std::size_t b = a + 1; b < size; ++b) {
      by_steps = std::max(by_steps, explained(0, a) + explained(a, b) + explained(b, size));
    }
  }
  const double by_line = explained(0, size) + fit_straight(levels).explained;
  return squares - by_steps < 0.5 * (squares - by_line);
}

double final_pause(ObservationView levels) {
  const double rate = gain_of(levels) / length_of(levels);
  const auto between = [&](std::size_t first, std::size_t last) {
    return levels.subspan(first, last - first + 1);
  };
  const auto shortfall = [&](ObservationView part) { return rate * length_of(part) - gain_of(part); };
  const auto is_pause = [&](ObservationView part) { return gain_of(part) < 0.2 * rate * length_of(part); };
  std::size_t start = 0;
  while (start + 2 < levels.size() && !is_pause(levels.subspan(start))) ++start;
  if (start + 2 == levels.size()) return 0;
  const double pause = levels.back().place - levels[start].place;
  if (pause > certain_pause) return pause;
  std::size_t onset = start;
  while (onset > 0 && !is_pause(between(0, onset))) --onset;
  double worst = 0;
  for (std::size_t first = onset; first < start; ++first) {
    for (std::size_t last = first + 1; last <= start; ++last) {
      worst = std::max(worst, shortfall(between(first, last)));
    }
  }
  return pause > shortest_pause && shortfall(levels.subspan(start)) > 2.13 * worst ? pause : 0;
}

Decay measure_decay(ObservationView levels) {
  const std::size_t half = levels.size() / 2 + 1;
  if (half < 4) return {};
  const ObservationView first = levels.first(half);
  const ObservationView second = levels.last(half);
  const Drift early(first);
  const Drift late(second);
  const double early_age = first.front().time + length_of(first) / 2;
  const double late_age = second.front().time + length_of(second) / 2;
  const double kept = std::pow(early_age / late_age, ending_power);
  Decay decay{(late.slope() - kept * early.slope()) / std::hypot(late.error(), kept * early.error())};
  if (late.slope() > 0 && early.slope() > late.slope()) {
    const double lifetime = (late_age - early_age) / std::log(early.slope() / late.slope());
    decay.to_come = late.slope() * lifetime * std::exp((late_age - 1) / lifetime);
  }
  return decay;
}

std::optional<double> slowed_prospect(ObservationView levels) {
  const double age = levels.back().time;
  // By least squares, with one level more on the left so that neighbouring stretches leave no hole.
  const auto gain_between = [&](double from, double to) {
    const auto first = std::ranges::lower_bound(levels.subspan(1), from - 1e-5, {}, &Observation::time) - 1;
    const ObservationView part(
        first, std::ranges::lower_bound(first + 2, levels.end(), to + 1e-5, {}, &Observation::time));
    return fit_straight(part).slope * (to - from);
  };
  const double earlier = gain_between(age / 4, age / 2);
  const double later = gain_between(age / 2, age);
  const double noise = 0.7 * deepest_fall(from_place(levels, 0.25));
  if (earlier <= 0 || earlier - later / 2 <= noise) return std::nullopt;
  return later * std::max(later / earlier, 1.0);
}

}  // namespace heapsoak::trend
