#pragma once

#include "record/explanation.hpp"
#include "sites/growth_ranking.hpp"

namespace heapsoak::explain {

struct ScoredLeak {
  double score = 0;
  Leak leak;
  std::vector<std::string> names;  // that a known site may match, if there are more than its frames
  std::int64_t lately_lost_bytes = 0;
};

// The stacks whose growth is worth telling. Where a soak has found none, it must be plain.
std::vector<StackGrowth> telling_growth(
    const GrowthRanking& ranking, bool is_known_to_grow,
    const GrowthRanking::SameOrigin& same_origin = [](std::uint64_t, std::uint64_t) { return false; });

// The highest score first. Those with the same frames become one, and those that are noise beside the first
// are left out.
std::vector<Leak> list_leaks(std::vector<ScoredLeak> scored);

}  // namespace heapsoak::explain
