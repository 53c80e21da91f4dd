#include "analysis/paired.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>
#include <span>

#include "base/median.hpp"

namespace heapsoak::paired {
namespace {

constexpr std::size_t fewest_to_trim = 10;

// A shared machine spoils the odd process altogether, so where there are enough a fifth is trimmed from each
// end. That is Tukey and McLaughlin's interval, or with nothing trimmed Student's.
Estimate trimmed_mean(std::vector<double> sorted, double confidence) {
  const std::size_t trimmed = sorted.size() >= fewest_to_trim ? sorted.size() / 5 : 0;
  const std::span<const double> middle = std::span(sorted).subspan(trimmed, sorted.size() - 2 * trimmed);
  const auto count = static_cast<double>(sorted.size());
  const auto kept = static_cast<double>(middle.size());
  const double mean = std::reduce(middle.begin(), middle.end()) / kept;
  for (double& figure : sorted) figure = std::clamp(figure, middle.front(), middle.back());
  const double clamped_mean = std::reduce(sorted.begin(), sorted.end()) / count;
  double squares = 0;
  for (const double figure : sorted) squares += std::pow(figure - clamped_mean, 2);
  const double reach = boost::math::quantile(boost::math::students_t(kept - 1), (1 + confidence) / 2) *
                       std::sqrt(squares / (kept - 1) / kept);
  return {mean, mean - reach, mean + reach};
}

// The number of figures below the true median is that of heads in as many tosses.
std::optional<Estimate> ranked_median(const std::vector<double>& sorted, double confidence) {
  const std::size_t count = sorted.size();
  std::size_t rank = 0;
  double exactly = std::pow(0.5, count);
  for (double at_most = exactly; at_most <= (1 - confidence) / 2; at_most += exactly) {
    exactly *= static_cast<double>(count - rank) / static_cast<double>(rank + 1);
    ++rank;
  }
  if (rank == 0) return std::nullopt;
  return Estimate{*median_of(sorted), sorted[rank - 1], sorted[count - rank]};
}

}  // namespace

std::optional<Estimate> estimate(std::vector<double> figures, double confidence, Method method) {
  if (figures.size() < 2) return std::nullopt;
  std::ranges::sort(figures);
  if (method == Method::ranks) return ranked_median(figures, confidence);
  if (method == Method::differences) return trimmed_mean(figures, confidence);
  for (double& figure : figures) figure = std::log(figure);
  const Estimate logarithm = trimmed_mean(figures, confidence);
  return Estimate{std::exp(logarithm.value), std::exp(logarithm.low), std::exp(logarithm.high)};
}

Answer compare(const std::vector<double>& figures, const Question& question) {
  const std::optional<Estimate> found = estimate(figures, question.confidence, question.method);
  if (!found) return Answer::not_known;
  const double sign = question.bar >= question.floor ? 1 : -1;
  const auto [least, most] = std::minmax({sign * found->low, sign * found->high});
  if (sign * found->value >= sign * question.bar && least > sign * question.floor) return Answer::different;
  return most < sign * question.bar ? Answer::same : Answer::not_known;
}

}  // namespace heapsoak::paired
