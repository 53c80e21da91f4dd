#include "analysis/gate/memory_change.hpp"

#include <functional>
#include <span>

#include "base/median.hpp"

namespace heapsoak::gate {
namespace {

constexpr int steps_compared = 20;

template <typename Read>
std::optional<double> value_at(std::span<const MemoryPoint> points, double calls, Read read) {
  const auto after = std::ranges::lower_bound(
      points, calls, {}, [](const MemoryPoint& each) { return static_cast<double>(each.calls); });
  const MemoryPoint& before = after == points.begin() ? *after : *(after - 1);
  const std::optional<double> from = Figure(std::invoke(read, before)).number();
  const std::optional<double> to = Figure(std::invoke(read, *after)).number();
  if (!from || !to || after->calls == before.calls) return to;
  return *from + (*to - *from) * (calls - static_cast<double>(before.calls)) /
                     static_cast<double>(after->calls - before.calls);
}

bool has_points_in(std::span<const MemoryPoint> points, std::int64_t last_call) {
  return std::ranges::count_if(points, [&](const MemoryPoint& each) {
           return each.calls >= last_call / 4 && each.calls / 2 <= last_call;
         }) >= 2;
}

}  // namespace

std::optional<MemoryChange> memory_change(const Profile& before, const Profile& now) {
  if (before.memory.empty() || now.memory.empty()) return std::nullopt;
  MemoryChange change{.calls = std::min(before.memory.back().calls, now.memory.back().calls)};
  if (!has_points_in(before.memory, change.calls) || !has_points_in(now.memory, change.calls))
    return std::nullopt;
  const auto last = static_cast<double>(change.calls);
  const auto excess_at = [&](double calls, auto member) {
    const std::optional<double> earlier = value_at(before.memory, calls, member);
    const std::optional<double> later = value_at(now.memory, calls, member);
    return earlier && later ? std::optional(*later - *earlier) : std::nullopt;
  };
  std::vector<double> levels;
  std::vector<double> excesses;
  std::vector<double> slack;
  for (int step = 0; step < steps_compared; ++step) {
    const double calls = last - last * step / (2 * steps_compared);
    levels.push_back(*value_at(before.memory, calls, &MemoryPoint::resident));
    excesses.push_back(*excess_at(calls, &MemoryPoint::resident));
    // Without counts, all of it may be the allocator's.
    slack.push_back(excess_at(calls, &MemoryPoint::slack).value_or(excesses.back()));
  }
  std::ranges::sort(excesses);
  change.before = *median_of(levels);
  change.excess = *median_of(excesses);
  change.least_excess = excesses[steps_compared / 10];
  change.slack_excess = *median_of(slack);
  change.peak_before = *value_at(before.memory, last, &MemoryPoint::peak);
  change.peak_excess = *excess_at(last, &MemoryPoint::peak);
  change.peak_live_excess = excess_at(last, &MemoryPoint::peak_live).value_or(0);
  return change;
}

}  // namespace heapsoak::gate
