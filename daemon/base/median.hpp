#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

namespace heapsoak {

// Of an even number it is the mean of the middle two.
inline std::optional<double> median_of(std::vector<double> values) {
  if (values.empty()) return std::nullopt;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return values.size() % 2 == 1 ? *middle : (*std::max_element(values.begin(), middle) + *middle) / 2;
}

// The median of what `read`, which may be a member, gives for each item.
template <typename Items, typename Read>
std::optional<double> median_of(const Items& items, Read read) {
  std::vector<double> values(items.size());
  std::ranges::transform(items, values.begin(), read);
  return median_of(std::move(values));
}

}  // namespace heapsoak
