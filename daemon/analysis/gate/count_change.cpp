#include "analysis/gate/count_change.hpp"

namespace heapsoak::gate {

std::vector<MarkPair> common_marks(std::span<const CountMark> before, std::span<const CountMark> now) {
  std::vector<MarkPair> pairs;
  for (const CountMark& mark : now) {
    const auto old = std::ranges::find(before, mark.calls, &CountMark::calls);
    if (old != before.end() && old->counted_calls > 0 && mark.counted_calls > 0)
      pairs.emplace_back(*old, mark);
  }
  return pairs;
}

std::optional<LiveChange> live_change(std::span<const MarkPair> marks, Figure CountMark::*live) {
  if (marks.empty()) return std::nullopt;
  const MarkPair& last = marks.back();
  const auto last_within = [&](std::int64_t divisor) {
    return std::ranges::upper_bound(marks, last.first.calls / divisor, {},
                                    [](const MarkPair& each) { return each.first.calls; }) -
           marks.begin() - 1;
  };
  if (last_within(4) < 0) return std::nullopt;
  const MarkPair& half = marks[last_within(2)];
  const std::span<const MarkPair> judged = marks.subspan(last_within(4));
  if (!std::ranges::all_of(judged,
                           [&](const MarkPair& each) { return each.first.*live && each.second.*live; }))
    return std::nullopt;
  const auto excess = [&](const MarkPair& pair) { return *(pair.second.*live) - *(pair.first.*live); };
  const auto per_call = [&](const CountMark& from, const CountMark& to) {
    return static_cast<double>(*(to.*live) - *(from.*live)) /
           static_cast<double>(std::max<std::int64_t>(1, to.counted_calls - from.counted_calls));
  };
  return LiveChange{
      .per_call = {per_call(half.first, last.first), per_call(half.second, last.second)},
      .from_call = half.first.calls,
      .to_call = last.first.calls,
      .keeps_gaining = std::ranges::is_sorted(judged, {}, excess) && excess(judged.front()) < excess(half)};
}

std::optional<double> left_live_per_call(std::span<const CountMark> marks, Figure CountMark::*live) {
  const std::optional<LiveChange> change = live_change(common_marks(marks, marks), live);
  return change ? std::optional(change->per_call.now) : std::nullopt;
}

}  // namespace heapsoak::gate
