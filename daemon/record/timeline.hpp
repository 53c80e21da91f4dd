#pragma once

#include <algorithm>
#include <vector>

#include "record/sample_columns.hpp"

namespace heapsoak {

// The lowest and the highest of some values. Both are unknown if there were none.
struct Extent {
  Figure low;
  Figure high;

  void include(const Extent& other);
};

// The lowest, the highest and the weighted mean of some values.
struct Spread {
  double low = 0;
  double high = 0;
  double sum = 0;
  double weight = 0;

  static Spread of(double value, double weight) { return {value, value, value * weight, weight}; }
  void include(const Spread& other);
  std::optional<double> mean() const { return weight > 0 ? std::optional(sum / weight) : std::nullopt; }
};

// One or more samples in a row. `age`, `time_ns` and the totals are those of the last.
struct SampleStretch {
  std::int64_t age = 0;
  std::int64_t time_ns = 0;
  std::int64_t first_sample_age = 0;
  std::int64_t total_timed_calls = 0;
  Figure total_call_ticks;

  Spread call_ticks;  // of each sample's mean
  Figure p99_ticks;   // the highest
  Figure slowest_ticks;
  Extent resident;
  Extent live;
  Figure peak_resident;
  Figure touched;  // the highest

  // The sample with the highest resident size.
  struct Fullest {
    std::int64_t age = 0;
    Figure held;
    Figure harness;
  } fullest;
  std::array<Figure, charted_figures.size()> charted;

  // `before` is the stretch that ends at the sample before, or null.
  static SampleStretch of(const Sample& sample, const SampleStretch* before);
  void absorb(const SampleStretch& later);
};

// One or more comparisons with a young process.
struct RatioStretch {
  std::int64_t age = 0;
  std::int64_t time_ns = 0;
  Spread ratio;

  static RatioStretch of(std::int64_t age, std::int64_t time_ns, double ratio) {
    return {age, time_ns, Spread::of(ratio, 1)};
  }
  void absorb(const RatioStretch& later);
};

// A process's whole life in bounded memory. Where a SampleHistory drops items, this merges them, so no
// extreme is lost. Every stretch stands for the same number of items, and the first and the last item stay
// apart.
template <typename Stretch>
class Timeline {
 public:
  static constexpr std::size_t capacity = 1024;

  // An item replaces one at the same age.
  void add(const Stretch& item) {
    if (last_ && last_->age != item.age) settle(*last_);
    last_ = item;
  }

  const Stretch* first() const { return !settled_.empty() ? &settled_.front() : last_ ? &*last_ : nullptr; }

  // What ends at the item that one at `age` would follow.
  const Stretch* last_before(std::int64_t age) const {
    if (last_ && last_->age != age) return &*last_;
    return settled_.empty() ? nullptr : &settled_.back();
  }

  // At most `most` stretches, which must be 3 or more.
  std::vector<Stretch> outline(std::size_t most = capacity + 1) const {
    std::vector<Stretch> stretches = merged_to(std::min(settled_.size(), most - 1));
    if (last_) stretches.push_back(*last_);
    return stretches;
  }

 private:
  void settle(const Stretch& item) {
    if (settled_.size() > 1 && items_in_last_ < items_in_each_) {
      settled_.back().absorb(item);
      ++items_in_last_;
      return;
    }
    settled_.push_back(item);
    items_in_last_ = 1;
    if (settled_.size() < capacity) return;
    // The new stretch is left out, so that those merged are all full.
    settled_.pop_back();
    settled_ = merged_to(capacity / 2);
    settled_.push_back(item);
    items_in_each_ *= 2;
  }

  std::vector<Stretch> merged_to(std::size_t count) const {
    std::vector<Stretch> merged;
    merged.reserve(count + 1);
    for (std::size_t index = 0; index < settled_.size(); ++index) {
      const std::size_t place = index == 0 ? 0 : 1 + (index - 1) * (count - 1) / (settled_.size() - 1);
      if (place == merged.size()) {
        merged.push_back(settled_[index]);
      } else {
        merged.back().absorb(settled_[index]);
      }
    }
    return merged;
  }

  std::vector<Stretch> settled_;
  std::optional<Stretch> last_;
  std::size_t items_in_each_ = 1;
  std::size_t items_in_last_ = 0;
};

}  // namespace heapsoak
