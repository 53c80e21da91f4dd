#include "analysis/trend/drift.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace heapsoak::trend {
namespace {

// How long the noise remembers, in lengths of the stretch. The first is white, the last a random walk.
constexpr std::array memories{0.005, 0.03, 0.07, 0.15, 0.4, 1.5, 20.0};
// White noise on top of that, as a multiple of the variance that the wander gains between two levels.
constexpr std::array jitters{0.02, 0.7, 4.0};

// Student's t, through Wallace's normal approximation: it is called too often for the exact one.
double student_below(double t, double freedom) {
  const double z = std::sqrt(freedom * std::log1p(t * t / freedom)) * (8 * freedom + 1) / (8 * freedom + 3);
  return std::erfc(-std::copysign(z, t) / std::numbers::sqrt2) / 2;
}

}  // namespace

// Generalised least squares. A Kalman filter whitens the constant, the times and the values alike.
// The weight that it returns is the logarithm of the restricted likelihood.
Drift::Fit Drift::fit_line(ObservationView levels, const std::vector<double>& carried, double jitter) {
  std::array<double, 3> expected{};
  std::array<std::array<double, 3>, 3> products{};
  double variance = 1;
  double determinant = 1;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const std::array row{1.0, levels[i].time - levels[0].time, levels[i].value - levels[0].value};
    variance = 1 + carried[i] * carried[i] * (variance - 1);
    const double precision = 1 / (variance + jitter);
    std::array<double, 3> surprise{};
    for (std::size_t a = 0; a < 3; ++a) {
      surprise[a] = row[a] - carried[i] * expected[a];
      expected[a] = row[a] - jitter * precision * surprise[a];
      for (std::size_t b = 0; b <= a; ++b) products[a][b] += surprise[a] * surprise[b] * precision;
    }
    determinant /= precision;
    variance *= jitter * precision;
  }
  const auto centred = [&](std::size_t a, std::size_t b) {
    return products[a][b] - products[a][0] * products[b][0] / products[0][0];
  };
  const double slope = centred(2, 1) / centred(1, 1);
  // An exact line leaves only rounding, which must not pass for structure.
  const double residue = std::max({centred(2, 2) - slope * centred(2, 1), 1e-10 * centred(2, 2), 1e-200});
  const double freedom = static_cast<double>(levels.size()) - 2;
  return {-(std::log(determinant * products[0][0] * centred(1, 1)) + freedom * std::log(residue)) / 2, slope,
          std::sqrt(residue / freedom / centred(1, 1))};
}

Drift::Drift(ObservationView levels) : freedom_(static_cast<double>(levels.size()) - 2) {
  const double length = levels.back().time - levels.front().time;
  std::vector<double> carried(levels.size());
  for (const double memory : memories) {
    for (std::size_t i = 1; i < levels.size(); ++i) {
      carried[i] = std::exp((levels[i - 1].time - levels[i].time) / (memory * length));
    }
    const double gained = -std::expm1(-2 / (memory * (freedom_ + 1)));
    for (const double jitter : jitters) fits_.push_back(fit_line(levels, carried, jitter * gained));
  }
  const double best = std::ranges::max(fits_, {}, &Fit::weight).weight;
  double total = 0;
  for (Fit& fit : fits_) total += fit.weight = std::exp(fit.weight - best);
  for (Fit& fit : fits_) {
    fit.weight /= total;
    slope_ += fit.weight * fit.slope;
  }
  for (const Fit& fit : fits_) {
    error_ += fit.weight * (fit.error * fit.error + (fit.slope - slope_) * (fit.slope - slope_));
  }
  error_ = std::sqrt(error_);
}

double Drift::chance_below(double slope) const {
  double chance = 0;
  for (const Fit& fit : fits_)
    chance += fit.weight * student_below((slope - fit.slope) / fit.error, freedom_);
  return chance;
}

double Drift::quantile(double chance) const {
  double low = slope_ - 16 * error_;
  double high = slope_ + 16 * error_;
  for (int round = 0; round < 12; ++round) {
    const double middle = (low + high) / 2;
    (chance_below(middle) < chance ? low : high) = middle;
  }
  return (low + high) / 2;
}

}  // namespace heapsoak::trend
