#include "sites/growth_ranking.hpp"

#include <algorithm>
#include <cmath>

namespace heapsoak {
namespace {

// Shares of the life.
constexpr double middle_from = 0.4;
constexpr double middle_to = 0.55;
constexpr double late_from = 0.62;
constexpr double late_to = 0.77;
constexpr double end_from = 0.85;

constexpr double deviations_by_chance = 2.5;
// Little is left of the score of a cache that has filled since the middle. A container between two doublings
// looks the same, and so keeps a place.
constexpr double weight_if_stopped = 0.01;

}  // namespace

StackLevel GrowthRanking::Snapshot::level_of(std::uint64_t key) const {
  const auto found = std::ranges::lower_bound(levels, key, {}, [](const auto& entry) { return entry.first; });
  return found != levels.end() && found->first == key ? found->second : StackLevel{};
}

bool GrowthRanking::wants_snapshot(std::int64_t age) const {
  return snapshots_.empty() || age > snapshots_.back().age + snapshots_.back().age / 32;
}

void GrowthRanking::add(std::int64_t age, const StackLevels& levels) {
  snapshots_.push_back({age, {levels.begin(), levels.end()}});
  while (snapshots_.size() > 1 &&
         static_cast<double>(snapshots_[1].age) < middle_from * static_cast<double>(age))
    snapshots_.pop_front();
}

// Low points leave out what comes and goes. The very lowest of several may be of a program that is exiting.
StackLevel GrowthRanking::floor_between(std::uint64_t key, double from_share, double to_share) const {
  const auto life = static_cast<double>(snapshots_.back().age);
  StackLevel before = snapshots_.front().level_of(key);
  std::vector<StackLevel> levels;
  for (const Snapshot& snapshot : snapshots_) {
    const auto age = static_cast<double>(snapshot.age);
    if (age < from_share * life) {
      before = snapshot.level_of(key);
    } else if (age <= to_share * life) {
      levels.push_back(snapshot.level_of(key));
    }
  }
  if (levels.empty()) return before;
  std::ranges::stable_sort(levels, {}, &StackLevel::live_bytes);
  return levels[levels.size() >= 4 ? 1 : 0];
}

double GrowthRanking::largest_fall(std::uint64_t key) const {
  std::int64_t largest = 0;
  for (std::size_t index = 1; index + 1 < snapshots_.size(); ++index) {
    largest = std::max(
        largest, snapshots_[index - 1].level_of(key).live_bytes - snapshots_[index].level_of(key).live_bytes);
  }
  return static_cast<double>(largest);
}

// What each stack has lost since the middle that has only lost, with its key, the most first.
std::vector<std::pair<std::int64_t, std::uint64_t>> GrowthRanking::drained_stacks() const {
  std::vector<std::pair<std::int64_t, std::uint64_t>> amounts;
  for (const auto& entry : snapshots_.front().levels) {
    const std::uint64_t key = entry.first;
    const auto live_bytes = [&](const Snapshot& each) { return each.level_of(key).live_bytes; };
    const std::int64_t lost =
        floor_between(key, middle_from, middle_to).live_bytes - floor_between(key, end_from, 1).live_bytes;
    if (lost > 0 && std::ranges::is_sorted(snapshots_, std::greater(), live_bytes))
      amounts.emplace_back(lost, key);
  }
  std::ranges::sort(amounts, std::greater());
  return amounts;
}

double GrowthRanking::variance_of_change(std::uint64_t key) const {
  return std::abs(floor_between(key, end_from, 1).variance -
                  floor_between(key, middle_from, middle_to).variance);
}

// A cache that one stack has filled and another renews stays flat, while its bytes move from one to the
// other. If both allocate at one place, the amounts need agree only as far as sampling lets them.
void GrowthRanking::drop_replacements(std::vector<StackGrowth>& growing,
                                      const SameOrigin& same_origin) const {
  constexpr double least_likeness = 0.6;
  constexpr double deviations_of_a_match = 3;
  const auto has_freed = [&](const StackGrowth& each) {
    return snapshots_.back().level_of(each.key).freed_variance > 0;
  };
  for (const auto& drained : drained_stacks()) {
    const auto lost = static_cast<double>(drained.first);
    const auto likeness = [&](const StackGrowth& each) {
      const auto gained = static_cast<double>(each.growth_bytes);
      return std::min(lost, gained) / std::max(lost, gained);
    };
    const auto agrees = [&](const StackGrowth& each) {
      const auto gained = static_cast<double>(each.growth_bytes);
      // A gain that came out low by chance has too few samples to show its own variance.
      const double deviation = std::sqrt(variance_of_change(each.key) * std::max(1.0, lost / gained) +
                                         variance_of_change(drained.second));
      return likeness(each) >= least_likeness || std::abs(gained - lost) <= deviations_of_a_match * deviation;
    };
    const auto fit = [&](const StackGrowth& each) {
      if (each.score <= 0) return 0.0;
      return likeness(each) + (same_origin(each.key, drained.second) && agrees(each) ? 1 : 0);
    };
    auto closest = std::ranges::max_element(growing, {}, fit);
    if (closest == growing.end() || fit(*closest) < least_likeness) continue;
    // A leak may have the same amount by chance, but what renews a cache comes to free its own blocks too.
    const auto renewing = std::ranges::max_element(growing, {}, [&](const StackGrowth& each) {
      return has_freed(each) && agrees(each) ? likeness(each) : 0;
    });
    if (!has_freed(*closest) && has_freed(*renewing) && agrees(*renewing)) closest = renewing;
    growing.erase(closest);
  }
}

std::vector<StackGrowth> GrowthRanking::ranked(const SameOrigin& same_origin) const {
  if (snapshots_.size() < 2) return {};
  std::vector<StackGrowth> growing;
  for (const auto& entry : snapshots_[snapshots_.size() - 2].levels) {
    const std::uint64_t key = entry.first;
    const StackLevel middle = floor_between(key, middle_from, middle_to);
    const StackLevel end = floor_between(key, end_from, 1);
    const std::int64_t growth = end.live_bytes - middle.live_bytes;
    if (growth <= 0) continue;
    // A block that stays weighs the same at both times, so only those that were replaced add chance.
    const double replaced = std::min(std::abs(end.freed_variance - middle.freed_variance), end.variance);
    const double by_chance =
        std::max(deviations_by_chance * std::sqrt(std::max(0.0, 2 * replaced)), largest_fall(key));
    const double clear = static_cast<double>(growth) - by_chance;
    const auto lately =
        static_cast<double>(end.live_bytes - floor_between(key, late_from, late_to).live_bytes);
    const double score = std::min(clear, std::max(clear * weight_if_stopped, 4 * lately));
    growing.push_back({key, growth, std::max(end.live_bytes, entry.second.live_bytes), score,
                       std::abs(end.variance - middle.variance) + 2 * replaced});
  }
  drop_replacements(growing, same_origin);
  std::erase_if(growing, [](const StackGrowth& each) { return each.score <= 0; });
  std::ranges::stable_sort(growing, std::greater(), &StackGrowth::score);
  return growing;
}

bool GrowthRanking::remembers(std::uint64_t key) const {
  const auto last_two = snapshots_.end() - std::min<std::ptrdiff_t>(2, std::ssize(snapshots_));
  return std::any_of(last_two, snapshots_.end(),
                     [&](const Snapshot& each) { return each.level_of(key).live_bytes != 0; });
}

}  // namespace heapsoak
