#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/units.hpp"

namespace heapsoak {

// A process's samples in bounded memory. When it is full, it keeps points evenly spaced by age:
// over the whole life, and more closely over the latest `window`. An Item has `age` and `time_ns`.
template <typename Item>
class SampleHistory {
 public:
  static constexpr std::size_t capacity = 1024;

  // An item replaces one at the same age.
  void add(const Item& item, Duration window) {
    if (!items_.empty() && items_.back().age == item.age) items_.pop_back();
    if (items_.size() >= capacity) thin(window);
    items_.push_back(item);
  }

  std::span<const Item> all() const { return items_; }

  std::span<const Item> within(Duration window) const {
    const auto first = std::ranges::partition_point(
        items_, [&](const Item& item) { return item.time_ns < items_.back().time_ns - window.count(); });
    return {first, items_.end()};
  }

 private:
  static bool has_parts(const Item& item) {
    if constexpr (requires { item.has_parts(); }) return item.has_parts();
    return true;
  }

  // An item goes if that leaves no gap wider than allowed, nor one among the samples that have their parts,
  // which may be few. About 160 + 300 of each stay.
  void thin(Duration window) {
    const std::int64_t last = items_.back().age;
    const std::int64_t whole = last - items_.front().age;
    const std::int64_t window_start = within(window).front().age;
    std::size_t kept = 1;
    std::int64_t last_with_parts = items_.front().age;
    for (std::size_t i = 1; i + 1 < items_.size(); ++i) {
      const std::int64_t widest = items_[i].age < window_start ? whole / 160 : (last - window_start) / 300;
      const bool is_full = has_parts(items_[i]);
      if (items_[i + 1].age - items_[kept - 1].age <= widest &&
          (!is_full || items_[i].age - last_with_parts <= widest))
        continue;
      if (is_full) last_with_parts = items_[i].age;
      items_[kept++] = items_[i];
    }
    items_[kept++] = items_.back();
    items_.resize(kept);
  }

  std::vector<Item> items_;
};

}  // namespace heapsoak
