#include "export/plot_axis.hpp"

#include <fmt/format.h>
#include <cmath>

namespace heapsoak::page_parts {
namespace {

constexpr double most_steps = 5;

double round_step(double least, Axis::Unit unit) {
  if (unit == Axis::Unit::bytes) return std::exp2(std::ceil(std::log2(least)));
  const double power = std::pow(10, std::floor(std::log10(least)));
  return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

}  // namespace

Axis::Axis(Scale scale, Unit unit, double lowest, double highest) : scale_(scale) {
  if (scale == Scale::linear_from_zero) {
    const double step = round_step(highest / most_steps, unit);
    for (int index = 0; (index - 1) * step < highest; ++index) ticks_.push_back(index * step);
    return;
  }
  // In doublings, so that a ratio of 1 is always a tick.
  const double low = std::log2(lowest) - 0.03;
  const double high = std::log2(highest) + 0.03;
  const double step = std::exp2(std::ceil(std::log2((high - low) / most_steps)));
  for (int index = static_cast<int>(std::floor(low / step)); (index - 1) * step < high; ++index)
    ticks_.push_back(std::exp2(index * step));
}

double Axis::place_of(double value) const {
  if (scale_ == Scale::linear_from_zero) return 100 * value / ticks_.back();
  return 100 * std::log(value / ticks_.front()) / std::log(ticks_.back() / ticks_.front());
}

template_values::List Axis::ticks(const std::function<std::string(double)>& label) const {
  template_values::List list;
  for (const double tick : ticks_)
    list.emplace_back(
        template_values::Object{{"at", fmt::format("{:.2f}", place_of(tick))}, {"label", label(tick)}});
  return list;
}

}  // namespace heapsoak::page_parts
