#pragma once

#include <cmath>
#include <random>
#include <vector>

#include "analysis/trend/detector.hpp"

// Made-up series of memory whose future is known.
namespace heapsoak::test {

// Its time runs from 0 to 1 over what is seen. `bend` is drawn from 0 to 1.
struct KnownCurve {
  const char* name;
  double (*height)(double time, double bend);
};

inline const std::vector<KnownCurve> known_curves{
    {"line", [](double time, double) { return time; }},
    {"line after a start-up",
     [](double time, double bend) { return time - std::expm1(-time / (0.02 + 0.13 * bend)); }},
    {"root", [](double time, double bend) { return std::pow(time, 0.3 + 0.5 * bend); }},
    {"logarithm", [](double time, double bend) { return std::log1p(time * (3 + 50 * bend)); }},
    {"cache", [](double time, double bend) { return -std::expm1(-time / (0.2 + bend)); }},
    {"hyperbola", [](double time, double bend) { return time / (time + 0.1 + bend); }}};

struct MadeCurve {
  std::vector<Point> points;
  double at_ten_times = 0;
};

// The seed chooses the bend, 100 to 600 points, a level of 0.2 to 2 times the rise, and noise of up to 3% of
// the rise that may drift.
inline MadeCurve make_curve(const KnownCurve& curve, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto draw = [&] { return std::uniform_real_distribution()(random); };
  const double bend = draw();
  const int count = 100 + static_cast<int>(500 * draw());
  const double level = 0.2 + 1.8 * draw();
  const double noise = 0.03 * std::pow(draw(), 2);
  const double memory = 0.9 * draw();
  const auto truth = [&](double time) {
    return 1e8 * (level + curve.height(time, bend) / curve.height(1, bend));
  };
  MadeCurve made{.at_ten_times = truth(10)};
  double error = 0;
  for (int index = 0; index <= count; ++index) {
    error = memory * error + std::sqrt(1 - memory * memory) * noise * std::normal_distribution()(random);
    made.points.push_back(
        {static_cast<double>(index), truth(static_cast<double>(index) / count) + 1e8 * error});
  }
  return made;
}

}  // namespace heapsoak::test
