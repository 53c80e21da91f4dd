#include "analysis/gate/memory_change.hpp"

#include <functional>
#include <span>

#include "base/median.hpp"

namespace heapsoak::gate {
namespace {

constexpr int steps_compared = 20;

template <typename Read>
std::optional<double> value_at(std::span<const MemoryPoint> points, double age, Read read) {
  const auto after = std::ranges::lower_bound(
      points, age, {}, [](const MemoryPoint& each) { return static_cast<double>(each.age); });
  const MemoryPoint& before = after == points.begin() ? *after : *(after - 1);
  const std::optional<double> from = Figure(std::invoke(read, before)).number();
  const std::optional<double> to = Figure(std::invoke(read, *after)).number();
  if (!from || !to || after->age == before.age) return to;
  return *from + (*to - *from) * (age - static_cast<double>(before.age)) /
                     static_cast<double>(after->age - before.age);
}

bool has_points_in(std::span<const MemoryPoint> points, std::int64_t last_age) {
  return std::ranges::count_if(points, [&](const MemoryPoint& each) {
           return each.age >= last_age / 4 && each.age / 2 <= last_age;
         }) >= 2;
}

}  // namespace

double excess_of_clean_pages(const Profile& before, const Profile& now) {
  const auto most = [](const Profile& profile) {
    std::optional<double> bytes;
    for (const MemoryPoint& each : profile.memory) bytes = std::max(bytes, each.clean_pages.number());
    return bytes;
  };
  return most(before) && most(now) ? *most(now) - *most(before) : 0;
}

std::optional<MemoryChange> memory_change(const Profile& before, const Profile& now) {
  if (before.memory.empty() || now.memory.empty()) return std::nullopt;
  MemoryChange change{.age = std::min(before.memory.back().age, now.memory.back().age)};
  if (!has_points_in(before.memory, change.age) || !has_points_in(now.memory, change.age))
    return std::nullopt;
  const auto last = static_cast<double>(change.age);
  const auto excess_at = [&](double age, auto member) {
    const std::optional<double> earlier = value_at(before.memory, age, member);
    const std::optional<double> later = value_at(now.memory, age, member);
    return earlier && later ? std::optional(*later - *earlier) : std::nullopt;
  };
  std::vector<double> levels;
  std::vector<double> excesses;
  std::vector<double> slack;
  for (int step = 0; step < steps_compared; ++step) {
    const double age = last - last * step / (2 * steps_compared);
    levels.push_back(*value_at(before.memory, age, &MemoryPoint::resident));
    excesses.push_back(*excess_at(age, &MemoryPoint::resident) -
                       excess_at(age, &MemoryPoint::clean_pages).value_or(0));
    // Without counts, all of it may be the allocator's.
    slack.push_back(excess_at(age, &MemoryPoint::slack).value_or(excesses.back()));
  }
  std::ranges::sort(excesses);
  change.before = *median_of(levels);
  change.excess = *median_of(excesses);
  change.least_excess = excesses[steps_compared / 10];
  change.slack_excess = *median_of(slack);
  change.peak_before = *value_at(before.memory, last, &MemoryPoint::peak);
  change.peak_excess = *excess_at(last, &MemoryPoint::peak) - excess_of_clean_pages(before, now);
  change.peak_live_excess = excess_at(last, &MemoryPoint::peak_live).value_or(0);
  return change;
}

}  // namespace heapsoak::gate
