#pragma once

#include <vector>

#include "analysis/trend/observations.hpp"

namespace heapsoak::trend {

// What is known about the slope of a line under noise whose memory is unknown. The line is fitted under
// each of several noises, from white to a random walk, and the fits are weighted by their likelihood.
class Drift {
 public:
  // Needs at least four levels, at different times.
  explicit Drift(ObservationView levels);

  double slope() const { return slope_; }
  double error() const { return error_; }
  double chance_below(double slope) const;
  // The slope that has this chance of being too high.
  double quantile(double chance) const;

 private:
  struct Fit {
    double weight = 0;
    double slope = 0;
    double error = 0;
  };
  static Fit fit_line(ObservationView levels, const std::vector<double>& carried, double jitter);

  std::vector<Fit> fits_;
  double freedom_ = 0;
  double slope_ = 0;
  double error_ = 0;
};

}  // namespace heapsoak::trend
