#include "runtimes/shared/runtime_sites.hpp"

#include <algorithm>
#include <cmath>

namespace heapsoak::runtimes {

void RuntimeSites::add(std::int64_t age_ms, RuntimeStacks stacks) {
  last_age_ms_ = age_ms;
  for (const auto& [kind, levels] : stacks.levels) rankings_[kind].add(age_ms, levels);
  stacks.frames.merge(frames_);
  frames_ = std::move(stacks.frames);
  if (known_.wants_look(age_ms)) {
    known_.begin_look(age_ms);
    for (const auto& [kind, levels] : stacks.levels) {
      for (const auto& entry : levels)
        known_.add(entry.first, kind == SiteKind::goroutines ? Part::goroutines : Part::runtime_heap, "",
                   entry.second, [&] { return frames_[entry.first]; });
    }
    known_.end_look(0);
  }
  std::erase_if(frames_, [&](const auto& entry) {
    return std::ranges::none_of(rankings_,
                                [&](const auto& each) { return each.second.remembers(entry.first); });
  });
}

std::vector<Site> RuntimeSites::sites() const {
  constexpr std::size_t most_of_a_kind = 20;
  std::vector<Site> sites;
  for (const auto& [kind, ranking] : rankings_) {
    std::vector<StackGrowth> growing = ranking.ranked([](std::uint64_t, std::uint64_t) { return false; });
    std::erase_if(growing, [&](const StackGrowth& each) {
      return is_known_site(known_.entries(), frames_.at(each.key));
    });
    for (const StackGrowth& each : std::span(growing).first(std::min(growing.size(), most_of_a_kind))) {
      if (100 * each.growth_bytes < growing.front().growth_bytes) continue;
      sites.push_back({.growth_bytes = each.growth_bytes,
                       .live_bytes = each.live_bytes,
                       .frames = frames_.at(each.key),
                       .kind = kind,
                       .growth_error = each.variance > 0 ? Figure(std::llround(2 * std::sqrt(each.variance)))
                                                         : Figure()});
    }
  }
  return sites;
}

}  // namespace heapsoak::runtimes
