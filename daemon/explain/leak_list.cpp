#include "explain/leak_list.hpp"

#include <algorithm>

#include "base/units.hpp"

namespace heapsoak::explain {
namespace {

constexpr std::size_t most_leaks = 20;
constexpr std::size_t most_growing_stacks = 200;
constexpr std::int64_t least_growth = 256;
constexpr std::int64_t least_plain_growth = 32 * kib;
constexpr double least_share_of_first_score = 0.01;

}  // namespace

std::vector<StackGrowth> telling_growth(const GrowthRanking& ranking, bool is_known_to_grow,
                                        const GrowthRanking::SameOrigin& same_origin) {
  std::vector<StackGrowth> growing = ranking.ranked(same_origin);
  std::erase_if(growing, [&](const StackGrowth& each) {
    const bool is_plain = each.growth_bytes >= std::max(least_plain_growth, each.live_bytes / 5) &&
                          each.score > 0.5 * static_cast<double>(each.growth_bytes);
    return each.growth_bytes < least_growth || !(is_known_to_grow || is_plain);
  });
  growing.resize(std::min(growing.size(), most_growing_stacks));
  return growing;
}

std::vector<Leak> list_leaks(std::vector<ScoredLeak> scored) {
  const auto sort = [](std::vector<ScoredLeak>& all) {
    std::ranges::stable_sort(all, std::greater(), &ScoredLeak::score);
  };
  sort(scored);
  std::vector<ScoredLeak> distinct;
  for (ScoredLeak& each : scored) {
    const auto same = std::ranges::find(distinct, each.leak.frames,
                                        [](const ScoredLeak& other) { return other.leak.frames; });
    if (same == distinct.end()) {
      distinct.push_back(std::move(each));
      continue;
    }
    same->score += each.score;
    same->leak.growth_bytes += each.leak.growth_bytes;
    same->leak.live_bytes += each.leak.live_bytes;
    if (same->leak.lost_bytes)
      same->leak.lost_bytes = *same->leak.lost_bytes + each.leak.lost_bytes.value_or(0);
  }
  sort(distinct);
  std::vector<Leak> leaks;
  for (const ScoredLeak& each : distinct) {
    const bool matters = each.score >= least_share_of_first_score * distinct.front().score ||
                         each.leak.lost_bytes.value_or(0) > 0;
    if (matters && leaks.size() < most_leaks) leaks.push_back(each.leak);
  }
  return leaks;
}

}  // namespace heapsoak::explain
