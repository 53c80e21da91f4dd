#include "analysis/tune/trade_offs.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace heapsoak::tune {
namespace {

// With fewer runs of the baseline its scatter says little, and a trial may be off by this much.
constexpr std::size_t runs_to_know_scatter = 5;
constexpr double unknown_scatter = 2;
constexpr std::size_t most_trade_offs = 3;
// Rough figures that are this close are no choice.
constexpr double least_difference = 1.05;

// For each length of trial, and each figure that is a price.
std::vector<std::vector<double>> prices_of_baseline(const Tuning& tuning) {
  std::map<std::pair<std::int64_t, int>, std::vector<double>> kinds;
  for (const Trial& trial : tuning.trials) {
    const std::array prices = tuning.aim.lowers_size()
                                  ? std::array{trial.wall_seconds, trial.cpu_seconds}
                                  : std::array{later_resident_bytes(trial), std::optional<double>()};
    for (const int kind : {0, 1}) {
      if (trial.candidate == baseline && prices.at(kind) > 0)
        kinds[{trial.length, kind}].push_back(*prices.at(kind));
    }
  }
  std::vector<std::vector<double>> lists;
  lists.reserve(kinds.size());
  for (const auto& each : kinds) lists.push_back(each.second);
  return lists;
}

// Further past the limit than this, the search's few trials are proof enough.
double strain_beyond_doubt(const Tuning& tuning) {
  const bool is_known = std::ranges::any_of(
      prices_of_baseline(tuning),
      [](const std::vector<double>& prices) { return prices.size() >= runs_to_know_scatter; });
  return std::max(std::pow(scatter_of_prices(tuning), 2), is_known ? 1 : unknown_scatter);
}

// Not one that longer trials have come after.
std::optional<Proof> final_proof_of(const Tuning& tuning, std::size_t candidate) {
  const auto last = std::find_if(tuning.trials.rbegin(), tuning.trials.rend(),
                                 [&](const Trial& each) { return each.candidate == candidate; });
  return last != tuning.trials.rend() && last->is_of_search() ? std::nullopt : proof_of(tuning, candidate);
}

bool has_lost_its_gain(const Tuning& tuning, std::size_t candidate) {
  if (const std::optional<Proof> proof = final_proof_of(tuning, candidate))
    return proof->ruling == Ruling::no_gain;
  const std::optional<Standing> latest = latest_standing_of(tuning, candidate);
  return latest && !latest->promises(least_gain);
}

// A small gain in a short trial is luck, if one that was as large has not held.
bool shares_luck(const Tuning& tuning, const Standing& own) {
  if (is_foreseen_in_vain(tuning, own)) return true;
  if (own.promises(2 * least_gain)) return false;
  return std::ranges::any_of(
      standings_in(tuning, last_round_of_search(tuning, own.candidate)), [&](const Standing& other) {
        return other.goal_ratio <= own.goal_ratio && has_lost_its_gain(tuning, other.candidate);
      });
}

std::optional<TradeOff> trade_off_of(const Tuning& tuning, std::size_t candidate) {
  if (const std::optional<Proof> proof = final_proof_of(tuning, candidate)) {
    if (proof->ruling == Ruling::no_gain) return std::nullopt;
    return TradeOff{candidate, proof->size_ratio.value,
                    proof->time_ratio ? std::optional(proof->time_ratio->value) : std::nullopt, proof,
                    proof->own.runs};
  }
  const std::optional<Standing> latest = latest_standing_of(tuning, candidate);
  if (!latest || !latest->promises(least_gain) || shares_luck(tuning, *latest)) return std::nullopt;
  return TradeOff{candidate, latest->size_ratio, latest->time_ratio, std::nullopt,
                  static_cast<std::size_t>(std::ranges::count(tuning.trials, candidate, &Trial::candidate))};
}

// Less time than the baseline's is no reason to choose, where a size is the goal, and the other way round.
bool is_about_as_good(const TradeOff& one, const TradeOff& other, const Aim& aim) {
  const auto figures = [&](const TradeOff& each) {
    const double time = each.time_ratio.value_or(1);
    return aim.lowers_size() ? std::pair(each.size_ratio, std::max(time, aim.highest_price()))
                             : std::pair(time, std::max(each.size_ratio, aim.highest_price()));
  };
  return figures(one).first <= figures(other).first + least_gain / 2 &&
         figures(one).second <= figures(other).second * least_difference;
}

}  // namespace

double scatter_of_prices(const Tuning& tuning) {
  double scatter = 1;
  for (const std::vector<double>& prices : prices_of_baseline(tuning))
    scatter = std::max(scatter, std::ranges::max(prices) / std::ranges::min(prices));
  return scatter;
}

bool is_foreseen_in_vain(const Tuning& tuning, const Standing& own) {
  if (own.is_gain_seen) return false;
  for (std::size_t other = baseline + 1; other < tuning.candidates.size(); ++other) {
    if (tuning.candidates[other].allocator.name != tuning.candidates[own.candidate].allocator.name) continue;
    const std::optional<Proof> proof = final_proof_of(tuning, other);
    const std::optional<Standing> searched = latest_standing_of(tuning, other);
    if (proof && proof->ruling == Ruling::no_gain && searched &&
        searched->size_ratio <= own.size_ratio * least_difference)
      return true;
  }
  return false;
}

std::vector<Standing> untested_prospects(const Tuning& tuning) {
  const double most_strain = strain_beyond_doubt(tuning);
  std::vector<Standing> prospects;
  for (std::size_t candidate = baseline + 1; candidate < tuning.candidates.size(); ++candidate) {
    const std::optional<Standing> latest = latest_standing_of(tuning, candidate);
    if (latest && latest->promises(least_gain) && latest->strain <= most_strain &&
        !final_proof_of(tuning, candidate) && !shares_luck(tuning, *latest))
      prospects.push_back(*latest);
  }
  std::ranges::stable_sort(prospects, {}, [](const Standing& each) {
    return std::pow(std::max(each.strain, 1.0), 2) * each.cost;
  });
  return prospects;
}

bool is_settled(const Tuning& tuning) {
  if (tuning.is_interrupted || !tuning.is_screened || (!tuning.aim.lowers_size() && !tuning.judges_time()))
    return false;
  for (std::size_t candidate = baseline + 1; candidate < tuning.candidates.size(); ++candidate) {
    const std::optional<Proof> proof = proof_of(tuning, candidate);
    if (proof && proof->is_undecided()) return false;
  }
  return untested_prospects(tuning).empty();
}

std::vector<TradeOff> best_trade_offs(const Tuning& tuning, const std::vector<std::size_t>& shown) {
  std::vector<TradeOff> rivals;
  std::vector<TradeOff> all;
  for (std::size_t candidate = baseline + 1; candidate < tuning.candidates.size(); ++candidate) {
    if (const std::optional<TradeOff> each = trade_off_of(tuning, candidate))
      (std::ranges::count(shown, candidate) > 0 ? rivals : all).push_back(*each);
  }
  std::ranges::stable_sort(all, {}, [&](const TradeOff& each) {
    return std::pair(!each.proof, cost_of(tuning, each.candidate, each.size_ratio * static_cast<double>(gib),
                                          each.time_ratio.value_or(1)));
  });
  std::vector<TradeOff> best;
  for (const TradeOff& each : all) {
    const auto beats_it = [&](const TradeOff& other) { return is_about_as_good(other, each, tuning.aim); };
    const bool holds_up_answer = shown.empty() && each.proof && each.proof->is_undecided();
    if (best.size() == most_trade_offs || (!holds_up_answer && std::ranges::any_of(rivals, beats_it)))
      continue;
    rivals.push_back(each);
    best.push_back(each);
  }
  return best;
}

}  // namespace heapsoak::tune
