#pragma once

#include <vector>

#include "analysis/trend/detector.hpp"

namespace heapsoak {

// A forecast looks this many times as far as the series is long.
inline constexpr int forecast_factor = 10;

// `low` to `high` is a 90% range.
struct Estimate {
  double likely = 0;
  double low = 0;
  double high = 0;
};

// How a series will go on. A line is weighed against curves that speed up, slow down or level off, each by
// how well it fits.
class Forecast {
 public:
  // Nothing, if there are too few points. They are in order of time.
  static std::optional<Forecast> of(std::span<const Point> points);

  // A program whose pace varies bends its line. So this also tries `work`, a count that rises with all that
  // the program does, in place of time, and takes it unless it fits clearly worse. The future then has the
  // mean pace.
  static std::optional<Forecast> of(std::span<const Point> points, std::span<const Point> work);

  // At a time after the last point.
  Estimate at(double time) const;
  // Of the fitted curves, at the last point's time.
  double present_value() const { return at(start_ + length_).likely; }
  // How long after the last point the likely curve gets there, if it does.
  std::optional<double> time_to_reach(double value) const;
  // True if a line is likelier than all the curves together.
  bool is_straight() const;
  // The probability that it is levelling off, and has come a good part of its way.
  double chance_of_ceiling() const;
  double final_value() const { return at(start_ + farthest_factor * length_).likely; }

  enum class Shape { line, power, logarithm, hyperbola, exponential };

  // Its time runs from 0 to 1 over the series.
  struct Curve {
    Shape shape = Shape::line;
    double bend = 1;          // a power's exponent, or else the time over which it bends
    double weight = 0;        // its prior, and once it is fitted its probability
    double filling_time = 0;  // of a cache that fills beside a line, if there is one
    double last = 0;
    double scale = 0;
    double scale_error = 0;
    double noise = 0;
  };

 private:
  // A curve that keeps slowing down gets anywhere in the end, but nothing is known of it so far off.
  static constexpr double farthest_factor = 100;

  double start_ = 0;
  double length_ = 0;
  double least_noise_ = 0;
  std::vector<Curve> curves_;
};

}  // namespace heapsoak
