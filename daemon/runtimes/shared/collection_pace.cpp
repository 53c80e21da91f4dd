#include "runtimes/shared/collection_pace.hpp"

#include <algorithm>
#include <utility>

#include "base/units.hpp"

namespace heapsoak::runtimes {
namespace {

constexpr Duration shortest_interval = std::chrono::milliseconds(900);
constexpr Duration longest_interval = std::chrono::minutes(20);
constexpr int age_per_interval = 8;
constexpr int interval_per_cost = 40;
// One fall, as when a compiler frees its work, hides a hoard for two.
constexpr int intervals_to_hold_back = 3;
// Less, over a whole life, would be no finding.
constexpr double telling_share_of_size = 0.03;
constexpr double telling_bytes = 1 * mib;
constexpr double telling_descriptors = 16;

}  // namespace

bool CollectionPace::Hoard::add(std::int64_t amount, Phase phase) {
  const std::int64_t fall = std::exchange(last_, amount) - amount;
  present_.floor = std::min(present_.floor, amount);
  lowest_ = std::min(lowest_, amount);
  if (phase == Phase::collecting) return false;
  const bool is_late_cleaning = amount < before_collection_ && fall > std::max<std::int64_t>(2 * fallen_, 0);
  if (phase == Phase::cleaning_up || is_late_cleaning) {
    fallen_ = phase == Phase::cleaning_up ? before_collection_ - lowest_ : fall;
    freed_per_second_.back() = static_cast<double>(fallen_ - usual_swing_) / to_seconds(gathered_for_);
    return false;
  }
  present_.largest_fall = std::max(present_.largest_fall, fall);
  if (fallen_ <= usual_swing_ || 2 * fall < fallen_ || 4 * (amount - lowest_) > fall) return false;
  freed_per_second_ = {};
  return true;
}

// What falls by itself now and then is in use, as connections are.
void CollectionPace::Hoard::mark() {
  before_collection_ = last_;
  usual_swing_ = 2 * std::max(earlier_.largest_fall, present_.largest_fall);
}

void CollectionPace::Hoard::note_collection(Duration gathered_for) {
  gathered_for_ = gathered_for;
  freed_per_second_ = {freed_per_second_.back(), 0};
  earlier_ = present_ = {};
  fallen_ = 0;
  lowest_ = INT64_MAX;
}

void CollectionPace::Hoard::begin_interval() { earlier_ = std::exchange(present_, {last_}); }

double CollectionPace::Hoard::per_second(Duration span) const {
  const std::int64_t rise = last_ - std::min({last_, earlier_.floor, present_.floor}) -
                            2 * std::max(earlier_.largest_fall, present_.largest_fall);
  return std::min({freed_per_second_.front(), freed_per_second_.back(),
                   2 * static_cast<double>(rise) / to_seconds(span)});
}

Duration CollectionPace::interval_at(Duration age) const {
  return std::max(std::clamp(age / age_per_interval, shortest_interval, longest_interval),
                  interval_per_cost * cost_);
}

bool CollectionPace::is_awaited_at(Duration age) const {
  return asked_at_ && age - *asked_at_ < interval_at(age);
}

void CollectionPace::note_collection(Duration age, Duration cost) {
  for (Hoard& hoard : hoards_) {
    if (!is_awaited_at(age)) hoard.mark();
    hoard.note_collection(std::max(age - collected_at_, time_to_clean_up));
  }
  asked_at_.reset();
  holds_back_until_ = {};
  collected_at_ = earlier_interval_at_ = present_interval_at_ = age;
  cost_ = cost;
}

void CollectionPace::ask(Duration age) {
  asked_at_ = age;
  holds_back_until_ = {};
  for (Hoard& hoard : hoards_) hoard.mark();
}

CollectionPace::Step CollectionPace::next(const Look& look) {
  auto& [native, descriptors] = hoards_;
  // What has gone since the last look then counts as freed by this one.
  const bool follows_own = look.has_collected_by_itself && look.age < holds_back_until_;
  if (follows_own) ask(look.age);
  const Phase phase = is_awaited_at(look.age) ? Phase::collecting
                      : collected_at_ > Duration{} && look.age - collected_at_ <= time_to_clean_up
                          ? Phase::cleaning_up
                          : Phase::gathering;
  if (native.add(look.native_bytes, phase)) holds_back_until_ = {};
  if (descriptors.add(look.descriptors, phase)) holds_back_until_ = {};
  if (follows_own) return Step::collect;
  const Duration interval = interval_at(look.age);
  if (look.age - present_interval_at_ >= interval) {
    earlier_interval_at_ = std::exchange(present_interval_at_, look.age);
    for (Hoard& hoard : hoards_) hoard.begin_interval();
  }
  if (look.age - asked_at_.value_or(collected_at_) < interval) return Step::wait;
  const auto over_life = [&](const Hoard& hoard) {
    return hoard.per_second(look.age - earlier_interval_at_) * to_seconds(look.age);
  };
  if (over_life(native) >=
          std::max(telling_bytes, telling_share_of_size * static_cast<double>(look.resident_bytes)) ||
      over_life(descriptors) >= telling_descriptors)
    holds_back_until_ = look.age + intervals_to_hold_back * interval;
  if (look.age < holds_back_until_) return Step::hold_back;
  ask(look.age);
  return Step::collect;
}

}  // namespace heapsoak::runtimes
