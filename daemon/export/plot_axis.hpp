#pragma once

#include <functional>

#include "export/template_values.hpp"

namespace heapsoak::page_parts {

// One axis of a plot that is drawn without a script. Places are percentages, so a plot fits any width and its
// text keeps its size.
class Axis {
 public:
  enum class Scale { linear_from_zero, logarithmic };
  enum class Unit { plain, bytes };

  // It spans round values around those given, which must be positive.
  Axis(Scale scale, Unit unit, double lowest, double highest);

  double place_of(double value) const;
  // Each has `at` and `label`.
  template_values::List ticks(const std::function<std::string(double)>& label) const;

 private:
  Scale scale_;
  std::vector<double> ticks_;
};

}  // namespace heapsoak::page_parts
