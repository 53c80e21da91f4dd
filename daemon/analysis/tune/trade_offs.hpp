#pragma once

#include "analysis/tune/proof.hpp"

// The candidates that have looked good, and are not the answer.
namespace heapsoak::tune {

// The baseline's highest price over its lowest, among trials of one length: what chance does to one trial.
double scatter_of_prices(const Tuning& tuning);
// Further past the limit than this, a candidate is not worth the search's time.
inline double most_strain_by_chance(const Tuning& tuning) { return 1.25 * scatter_of_prices(tuning); }

// Whether its gain is only foreseen, and fresh runs have shown none for other settings of its allocator that
// had come as far.
bool is_foreseen_in_vain(const Tuning& tuning, const Standing& own);

// Those that promise a gain which nothing has ruled out, and have had no fresh runs. The likeliest to keep
// the limit come first. While there is one, it is not known that nothing helps.
std::vector<Standing> untested_prospects(const Tuning& tuning);

// Whether every candidate has been shown to gain too little, or to cost too much, unless it is accepted.
bool is_settled(const Tuning& tuning);

// Its ratios are from the search, and rough, unless it has a proof.
struct TradeOff {
  std::size_t candidate = baseline;
  double size_ratio = 1;
  std::optional<double> time_ratio;
  std::optional<Proof> proof;
  std::size_t runs = 0;
};

// A few that no other beats in both size and time, nor do those that are `shown` anyway. Of those with fresh
// runs the largest gain comes first, and then so of the rest.
std::vector<TradeOff> best_trade_offs(const Tuning& tuning, const std::vector<std::size_t>& shown);

}  // namespace heapsoak::tune
