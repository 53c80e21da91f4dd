#include "runtimes/shared/collection_pace.hpp"

#include <algorithm>
#include <utility>

#include "base/units.hpp"

namespace heapsoak::runtimes {
namespace {

constexpr Duration shortest_interval = std::chrono::milliseconds(1400);
constexpr Duration longest_interval = std::chrono::minutes(20);
constexpr int age_per_interval = 8;
constexpr int interval_per_cost = 100;
// Cleaners and finalizers run a little after the collection.
constexpr Duration time_to_clean_up = std::chrono::seconds(1);
// Less, over a whole life, would be no finding.
constexpr double telling_share_of_size = 0.03;
constexpr double telling_bytes = 1 * mib;
constexpr double telling_descriptors = 16;

}  // namespace

void CollectionPace::Hoard::add(std::int64_t amount) {
  recent = std::min(std::exchange(last, amount), amount);
  floor = std::min(floor, amount);
  next_floor = std::min(next_floor, amount);
}

Duration CollectionPace::interval_at(Duration age) const {
  return std::max(std::clamp(age / age_per_interval, shortest_interval, longest_interval),
                  interval_per_cost * cost_);
}

void CollectionPace::note_collection(Duration age, Duration cost) {
  gathered_for_ = age - collected_at_;
  collected_at_ = floor_since_ = next_floor_since_ = age;
  cost_ = cost;
  for (Hoard& hoard : hoards_) {
    hoard.before_collection = hoard.recent;
    hoard.floor = hoard.next_floor = INT64_MAX;
  }
}

CollectionPace::Step CollectionPace::next(const Look& look) {
  hoards_[0].add(look.native_bytes);
  hoards_[1].add(look.descriptors);
  const std::array telling{
      std::max(telling_bytes, telling_share_of_size * static_cast<double>(look.resident_bytes)),
      telling_descriptors};
  const Duration interval = interval_at(look.age);
  // What has risen once and stayed is no hoard, so the floor is that of the last interval or two.
  const bool moves_floor = look.age - next_floor_since_ >= interval;
  bool would_hide = false;
  for (std::size_t index = 0; index < hoards_.size(); ++index) {
    Hoard& hoard = hoards_.at(index);
    if (gathered_for_ > Duration{} && (look.age - collected_at_ <= time_to_clean_up))
      hoard.freed_per_second =
          static_cast<double>(hoard.before_collection - hoard.floor) / to_seconds(gathered_for_);
    if (moves_floor) hoard.floor = std::exchange(hoard.next_floor, hoard.last);
    const double span = to_seconds(look.age - (moves_floor ? next_floor_since_ : floor_since_));
    const double rise_per_second = span > 0 ? static_cast<double>(hoard.last - hoard.floor) / span : 0;
    would_hide |=
        std::min(hoard.freed_per_second, 2 * rise_per_second) * to_seconds(look.age) >= telling.at(index);
  }
  if (moves_floor) floor_since_ = std::exchange(next_floor_since_, look.age);
  if (look.age - std::max(collected_at_, asked_at_) < interval) return Step::wait;
  if (would_hide) return Step::hold_back;
  asked_at_ = look.age;
  return Step::collect;
}

}  // namespace heapsoak::runtimes
