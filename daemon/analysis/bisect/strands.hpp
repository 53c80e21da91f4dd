#pragma once

#include <functional>
#include "record/bisection.hpp"

// What of a fault's measure is at which function.
namespace heapsoak::bisect {

// Less of a fault is not looked for apart.
inline constexpr double least_share = 0.15;
// A level of so many times the bad end's is no longer its fault's alone.
inline constexpr double factor_of_another_size = 1.6;

// Without its namespace, its class and its parameters.
std::string bare_name(const std::string& function);

// At those sites, or in all if there are none.
std::optional<Level> level_at(const Reading& reading, const std::vector<SiteKey>& keys);

// A commit is bad from this share of the way up, and good once its bound is well short of the whole rise.
Answer answer_for(const std::optional<Level>& level, double at_good, double rise, double share = 0.2);

// False if too few stacks were sampled, or they name no function.
bool has_telling_sites(const Reading& reading);

// The sites that a commit has given up as it has gained the strand's, if that is growth of about the same
// size.
struct Exchange {
  std::vector<SiteKey> keys;
  bool is_move = false;  // a function was put into their stacks or taken out, or one of theirs `is_gone`
};
Exchange exchange_between(const Reading& before, const Reading& after, const std::vector<SiteKey>& keys,
                          const std::function<bool(const std::string&)>& is_gone);

// With the levels of those sites at the ends. It is dropped unless the bad end has clearly more.
Strand strand_at(const std::vector<SiteKey>& keys, const Reading& good, const Reading& bad);

struct NewStrands {
  std::vector<Strand> strands;  // the largest first
  bool is_in_doubt = false;     // whether there is a larger one
};
// What the bad end has, and the good end is shown to lack.
NewStrands strands_between(const Reading& good, const Reading& bad);

}  // namespace heapsoak::bisect
