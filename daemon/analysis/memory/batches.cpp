#include "analysis/memory/batches.hpp"

#include <algorithm>

namespace heapsoak {
namespace {

// The C and C++ runtimes never free up to about this much. Beyond it, this share of a batch may stay.
constexpr double usually_left_at_exit = 128 * kib;
constexpr double share_that_may_stay = 0.02;
// With more, the detector judges the floor by itself.
constexpr std::size_t most_falls = 4;
// Batches differ by up to this much in size, and by this factor in pace.
constexpr double batch_size_tolerance = 1.1;
constexpr double batch_pace_tolerance = 2;

struct Fall {
  std::size_t peak = 0;
  std::size_t trough = 0;
};

// Those of over half of the series' range.
std::vector<Fall> deep_falls_in(const Series& live) {
  const auto [lowest, highest] = std::ranges::minmax(live, {}, &Point::value);
  const double deep = (highest.value - lowest.value) / 2;
  std::vector<Fall> falls;
  for (std::size_t at = 1, peak = 0; at < live.size(); ++at) {
    if (live[at].value >= live[peak].value) peak = at;
    if (live[peak].value - live[at].value <= deep) continue;
    while (at + 1 < live.size() && live[at + 1].value < live[at].value) ++at;
    falls.push_back({peak, at});
    peak = at;
  }
  return falls;
}

double pace_between(const Point& from, const Point& to) {
  return (to.value - from.value) / (to.time - from.time);
}

}  // namespace

bool was_freed_before_exit(const Series& live, double bytes_left) {
  const double rise = std::ranges::max(live, {}, &Point::value).value - live.front().value;
  return bytes_left - std::min(live.front().value, usually_left_at_exit) <= rise * share_that_may_stay;
}

bool repeats_a_batch(const Series& live, double least_bytes) {
  const std::vector<Fall> falls = deep_falls_in(live);
  if (falls.empty() || falls.size() > most_falls || falls.front().peak < 10) return false;
  // The first samples also hold the program's start, so the batch's beginning is found from later ones.
  const Point& top = live[falls.front().peak];
  const Point& early = live[falls.front().peak / 5];
  const double pace = pace_between(early, top);
  const double base = std::max(live.front().value, early.value - pace * (early.time - live.front().time));
  const double batch = top.value - base;
  const auto is_back = [&](const Fall& fall) {
    const double made_since = pace * (live[fall.trough].time - live[fall.trough - 1].time);
    return live[fall.trough].value - made_since - base <= std::max(least_bytes, batch * share_that_may_stay);
  };
  if (pace <= 0 || !std::ranges::all_of(falls, is_back) ||
      std::ranges::max(live, {}, &Point::value).value - base > batch * batch_size_tolerance)
    return false;
  // A slow leak may follow a start that was large.
  const Point& last_trough = live[falls.back().trough];
  return live.back().value - last_trough.value <= least_bytes ||
         pace_between(last_trough, live.back()) * batch_pace_tolerance >= pace;
}

}  // namespace heapsoak
