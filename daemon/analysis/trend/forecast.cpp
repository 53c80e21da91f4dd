#include "analysis/trend/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <valarray>

namespace heapsoak {
namespace {

using Curve = Forecast::Curve;
using Shape = Forecast::Shape;
using Column = std::valarray<double>;

constexpr std::size_t fewest_points = 16;
constexpr std::size_t most_blocks = 32;
// A start says little of what follows.
constexpr double skipped_share = 0.15;
// No real series follows a formula, so a good fit is never taken for more than so many independent points,
constexpr double most_evidence = 16;
// nor for closer than this share of its rise.
constexpr double least_noise = 0.002;
// The pace itself wanders, by about this share.
constexpr double wander = 0.05;

double height_of(const Curve& curve, double time) {
  if (curve.shape == Shape::exponential) return -std::expm1(-time / curve.bend);
  if (curve.shape == Shape::hyperbola) return time / (time + curve.bend);
  if (curve.shape == Shape::logarithm) return std::log1p(time / curve.bend);
  return std::pow(time, curve.bend);
}

std::vector<Curve> candidates() {
  std::vector<Curve> curves{{.weight = 0.5}};
  for (const double time : {0.03, 0.06, 0.1, 0.15, 0.22, 0.33})
    curves.push_back({.weight = 0.03, .filling_time = time});
  for (const double power : {0.15, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9})
    curves.push_back({Shape::power, power, 0.016});
  for (int step = 0; step < 12; ++step) {
    curves.push_back({Shape::logarithm, 0.02 * std::pow(1.5, step), 0.006});
    curves.push_back({Shape::hyperbola, 0.1 * std::pow(1.35, step), 0.006});
  }
  for (const double power : {1.2, 1.5, 1.75, 2.0}) curves.push_back({Shape::power, power, 0.005});
  for (int step = 0; step < 48; ++step)
    curves.push_back({Shape::exponential, 0.1 * std::pow(1.08, step), 0.004});
  return curves;
}

double mean_of(const Column& column) { return column.sum() / static_cast<double>(column.size()); }

// What is left of `column` once a constant, and a multiple of `other` if that has a mean of 0, are taken
// away.
Column apart_from(const Column& column, const Column& other) {
  Column rest = column - mean_of(column);
  if (const double size = (other * other).sum(); size > 0) rest -= other * ((rest * other).sum() / size);
  return rest;
}

// By least squares. Gives the residuals.
Column fit(Curve& curve, const Column& times, const Column& values) {
  Column heights = times;
  for (double& each : heights) each = height_of(curve, each);
  const Column none(times.size());
  const Column filling =
      curve.filling_time > 0 ? apart_from(std::exp(times / -curve.filling_time), none) : none;
  const Column shape = apart_from(heights, filling);
  const Column rest = apart_from(values, filling);
  curve.scale = (rest * shape).sum() / (shape * shape).sum();
  Column residuals = rest - curve.scale * shape;
  const double floor = least_noise * (values.max() - values.min());
  curve.noise = std::sqrt(mean_of(residuals * residuals) + floor * floor);
  curve.scale_error = curve.noise / std::sqrt((shape * shape).sum());
  const std::size_t last = times.size() - 1;
  curve.last = values[last] - residuals[last] + curve.scale * (height_of(curve, 1) - heights[last]);
  return residuals;
}

// Residuals that follow each other count for fewer.
double evidence_in(const Column& residuals) {
  const double size = (residuals * residuals).sum();
  const double likeness = size > 0 ? std::max(0.0, (residuals * residuals.shift(1)).sum() / size) : 0;
  return std::clamp(static_cast<double>(residuals.size()) * (1 - likeness) / (1 + likeness), 4.0,
                    most_evidence);
}

// Where a function that rises from `low` to `high` reaches `goal`.
double solve(auto function, double goal, double low, double high) {
  for (int step = 0; step < 40; ++step) {
    const double middle = std::midpoint(low, high);
    (function(middle) < goal ? low : high) = middle;
  }
  return high;
}

double probability_of(Shape shape, std::span<const Curve> curves) {
  return std::accumulate(curves.begin(), curves.end(), 0.0, [&](double sum, const Curve& curve) {
    return sum + (curve.shape == shape ? curve.weight : 0);
  });
}

}  // namespace

std::optional<Forecast> Forecast::of(std::span<const Point> points) {
  if (points.size() < fewest_points || points.back().time <= points.front().time) return std::nullopt;
  Forecast forecast;
  forecast.start_ = points.front().time;
  forecast.length_ = points.back().time - forecast.start_;
  points = {
      std::ranges::lower_bound(points, forecast.start_ + skipped_share * forecast.length_, {}, &Point::time),
      points.end()};
  const std::size_t blocks = std::min(points.size(), most_blocks);
  Column times(blocks);
  Column values(blocks);
  for (std::size_t block = 0; block < blocks; ++block) {
    const std::size_t first = block * points.size() / blocks;
    const std::size_t count = (block + 1) * points.size() / blocks - first;
    for (const Point& point : points.subspan(first, count)) {
      times[block] += (point.time - forecast.start_) / forecast.length_ / static_cast<double>(count);
      values[block] += point.value / static_cast<double>(count);
    }
  }
  if (blocks < fewest_points / 2 || times.max() - times.min() < 0.25) return std::nullopt;
  std::vector<Curve>& curves = forecast.curves_;
  if (values.min() == values.max()) {
    curves = {{.weight = 1, .last = values[0]}};
    return forecast;
  }
  curves = candidates();
  for (Curve& curve : curves) fit(curve, times, values);
  Curve best = std::ranges::min(curves, {}, &Curve::noise);
  const double evidence = evidence_in(fit(best, times, values));
  forecast.least_noise_ = best.noise;
  double total = 0;
  for (Curve& curve : curves) {
    curve.scale_error *= std::sqrt(static_cast<double>(blocks) / evidence);
    // One more free number fits anything better, and pays for how narrowly it had to be chosen.
    // A line that explains little only takes up the cache's unevenness.
    if (const double rise = values.max() - values.min(); curve.filling_time > 0)
      curve.weight *= curve.scale < rise / 4 ? 0 : std::min(1.0, curve.scale_error / rise);
    total += curve.weight *= std::pow(best.noise / curve.noise, evidence);
  }
  if (!std::isfinite(total)) return std::nullopt;
  for (Curve& curve : curves) curve.weight /= total;
  std::erase_if(curves, [](const Curve& curve) { return curve.weight < 1e-4; });
  return forecast;
}

std::optional<Forecast> Forecast::of(std::span<const Point> points, std::span<const Point> work) {
  constexpr double least_work = 50;
  std::optional<Forecast> by_time = of(points);
  if (!by_time || work.empty() || !std::ranges::is_sorted(work, {}, &Point::value)) return by_time;
  const auto work_at = [&](const Point& point) {
    const auto after = std::ranges::lower_bound(work, point.time, {}, &Point::time);
    return after != work.end() ? after->value : work.back().value;
  };
  const double first = work_at(points.front());
  const double done = work_at(points.back()) - first;
  if (done < least_work) return by_time;
  std::vector<Point> paced(points.begin(), points.end());
  for (Point& point : paced)
    point.time = by_time->start_ + (work_at(point) - first) / done * by_time->length_;
  std::optional<Forecast> by_work = of(paced);
  // Where both fit, work is the likelier cause.
  return by_work && by_work->least_noise_ < 1.5 * by_time->least_noise_ ? by_work : by_time;
}

Estimate Forecast::at(double time) const {
  struct Future {
    double weight, value, spread;
  };
  std::vector<Future> futures;
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const Curve& curve : curves_) {
    const double further = height_of(curve, (time - start_) / length_) - height_of(curve, 1);
    const Future& added = futures.emplace_back(
        Future{curve.weight, curve.last + curve.scale * further,
               std::hypot(curve.noise, curve.scale_error * further, wander * curve.scale * further)});
    low = std::min(low, added.value - 4 * added.spread);
    high = std::max(high, added.value + 4 * added.spread);
  }
  if (low == high) return {low, low, low};
  const auto share_below = [&](double value) {
    double share = 0;
    for (const Future& each : futures)
      share += each.weight * std::erfc((each.value - value) / each.spread / std::numbers::sqrt2) / 2;
    return share;
  };
  return {solve(share_below, 0.5, low, high), solve(share_below, 0.05, low, high),
          solve(share_below, 0.95, low, high)};
}

std::optional<double> Forecast::time_to_reach(double value) const {
  const double farthest = (probability_of(Shape::line, curves_) > 0.5 ? 1e9 : farthest_factor) * length_;
  const auto likely_after = [&](double log_wait) { return at(start_ + length_ + std::exp(log_wait)).likely; };
  if (likely_after(std::log(farthest)) < value) return std::nullopt;
  return std::exp(solve(likely_after, value, std::log(length_ / 1e6), std::log(farthest)));
}

bool Forecast::is_straight() const {
  const Curve& first = curves_.front();
  return first.shape == Shape::line && first.filling_time == 0 && first.weight > 0.5;
}

double Forecast::chance_of_ceiling() const {
  // Before that, it is hard to tell from a leak in a program that slows down.
  constexpr double least_share_of_way = 0.3;
  // A leak whose pace drops once is bent too, but follows no such curve closely.
  constexpr double most_noise = 0.01;
  double chance = 0;
  for (const Curve& curve : curves_) {
    const bool has_ceiling = curve.shape == Shape::exponential || curve.shape == Shape::hyperbola;
    const double way = height_of(curve, 1);
    if (has_ceiling && way >= least_share_of_way && curve.noise < most_noise * curve.scale * way)
      chance += curve.weight;
  }
  return chance;
}

}  // namespace heapsoak
