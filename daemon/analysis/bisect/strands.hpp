#pragma once

#include "record/bisection.hpp"

// What of a fault's measure is at which function.
namespace heapsoak::bisect {

// Less of a fault is not looked for apart.
inline constexpr double least_share = 0.15;

// At those sites, or in all if there are none.
std::optional<Level> level_at(const Reading& reading, const std::vector<SiteKey>& keys);

// A commit is bad from this share of the way up, and good once its bound is well short of the whole rise.
Answer answer_for(const std::optional<Level>& level, double at_good, double rise, double share = 0.2);

// False if too few stacks were sampled, or they name no function.
bool has_telling_sites(const Reading& reading);

// The sites that `before` has in place of the strand's: the same growth, through stacks that are nearly the
// same.
std::vector<SiteKey> earlier_keys(const Reading& before, const Reading& after,
                                  const std::vector<SiteKey>& keys);

struct NewStrands {
  std::vector<Strand> strands;  // the largest first
  bool is_in_doubt = false;     // whether there is a larger one
};
// What the bad end has, and the good end is shown to lack.
NewStrands strands_between(const Reading& good, const Reading& bad);

}  // namespace heapsoak::bisect
