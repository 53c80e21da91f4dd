#pragma once

#include <functional>

#include "analysis/tune/evidence.hpp"

namespace heapsoak::tune {

// One setting at one value. A purge has `purge_choice` for its name, and its seconds for its value.
struct Choice {
  std::string name;
  std::string value;
  bool is_indicated = false;  // by the evidence
};

inline constexpr std::string_view purge_choice = "purge";

// An allocator of the plan, and what may be tried on it, the likeliest first.
struct Offer {
  Candidate plain;
  std::vector<Choice> choices;
};

// Whether the installed allocator reads the last of a candidate's settings as it is meant.
using TakesEffect = std::function<bool(const Candidate&, const Choice&)>;

// `plain.allocator.env` must hold all of its variables that the workload has as it stands.
Offer make_offer(const Candidate& plain, Goal goal, const CellResult& evidence, double purge_every_seconds,
                 const TakesEffect& takes_effect);

// It takes the place of an earlier value of the same setting.
Candidate with_choice(Candidate candidate, const Choice& choice);

// The candidate once for each of its changes, without that one.
std::vector<Candidate> each_without_one(const Candidate& candidate, const Candidate& plain);

// "glibc with arena_max=2 and a purge every 1 s"
std::string describe(const Candidate& candidate);

}  // namespace heapsoak::tune
