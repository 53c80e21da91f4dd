#include "analysis/tune/proof.hpp"

#include "base/median.hpp"

namespace heapsoak::tune {
namespace {

// A gain, and a price that is too high, are decided at this confidence, since runs are added while they are
// in doubt.
constexpr double confidence_of_change = 0.99;
constexpr double confidence_shown = 0.95;

using Trials = std::vector<const Trial*>;

template <typename Read>
std::vector<double> known_figures(const Trials& trials, Read read) {
  std::vector<double> figures;
  for (const Trial* trial : trials) {
    if (const std::optional<double> figure = std::invoke(read, *trial); figure > 0)
      figures.push_back(*figure);
  }
  return figures;
}

// The candidate's trials of confirmation, and the baseline's of the same rounds.
std::pair<Trials, Trials> paired_trials(const Tuning& tuning, std::size_t candidate) {
  std::pair<Trials, Trials> sides;
  for (const Trial& trial : tuning.trials) {
    if (trial.candidate != candidate || trial.stage != Stage::confirmation) continue;
    const auto partner = std::ranges::find_if(tuning.trials, [&](const Trial& other) {
      return other.candidate == baseline && other.round == trial.round;
    });
    if (partner == tuning.trials.end()) continue;
    sides.first.push_back(&trial);
    sides.second.push_back(&*partner);
  }
  return sides;
}

std::optional<Estimate> estimate_of(const std::vector<double>& figures) {
  return figures.size() == 1 ? Estimate{figures[0], figures[0], figures[0]} : paired::estimate(figures);
}

// Whether any of the figures is past the limit. One that was not measured costs nothing.
paired::Answer weigh_prices(const std::vector<std::vector<double>>& prices, double limit) {
  paired::Answer all = paired::Answer::same;
  for (const std::vector<double>& ratios : prices) {
    if (paired::compare(ratios, {limit, limit, confidence_of_change}) == paired::Answer::different)
      return paired::Answer::different;
    if (!ratios.empty() && paired::compare(ratios, {limit, limit, confidence_shown}) != paired::Answer::same)
      all = paired::Answer::not_known;
  }
  return all;
}

// `bar` is the highest ratio that is a gain.
Ruling rule_on(const std::vector<double>& goal_ratios, double bar, paired::Answer price) {
  if (goal_ratios.size() < fewest_confirming_runs) return Ruling::too_few_runs;
  if (bar <= 0 || paired::compare(goal_ratios, {bar, 1, confidence_shown}) == paired::Answer::same)
    return Ruling::no_gain;
  if (price == paired::Answer::different) return Ruling::over_limit;
  if (paired::compare(goal_ratios, {bar, 1, confidence_of_change}) != paired::Answer::different)
    return Ruling::gain_not_known;
  return price == paired::Answer::same ? Ruling::accepted : Ruling::cost_not_known;
}

bool is_rising(const Trial* trial) {
  return expected_size_of(*trial, Goal::memory) >
         (1 + 2 * least_gain) * later_resident_bytes(*trial).value_or(0) + least_saved_bytes;
}

}  // namespace

std::optional<Figures> figures_of(const std::vector<const Trial*>& trials) {
  const std::optional<Estimate> resident = estimate_of(known_figures(trials, later_resident_bytes));
  if (!resident) return std::nullopt;
  return Figures{.candidate = trials.front()->candidate,
                 .runs = trials.size(),
                 .trial_seconds = *median_of(trials, &Trial::seconds),
                 .resident_bytes = *resident,
                 .peak_resident_bytes = median_of(known_figures(trials, &Trial::peak_resident_bytes)),
                 .container_peak_bytes = estimate_of(known_figures(trials, &Trial::container_peak_bytes)),
                 .wall_seconds = estimate_of(known_figures(trials, &Trial::wall_seconds)),
                 .cpu_seconds = estimate_of(known_figures(trials, &Trial::cpu_seconds))};
}

std::vector<double> paired_ratios(const Tuning& tuning, std::size_t candidate,
                                  const std::function<std::optional<double>(const Trial&)>& read) {
  const auto [own, before] = paired_trials(tuning, candidate);
  std::vector<double> ratios;
  for (std::size_t index = 0; index < own.size(); ++index) {
    const std::optional<double> one = read(*own[index]);
    const std::optional<double> other = read(*before[index]);
    if (one > 0 && other > 0) ratios.push_back(*one / *other);
  }
  return ratios;
}

std::optional<Proof> proof_of(const Tuning& tuning, std::size_t candidate) {
  const Aim& aim = tuning.aim;
  const auto ratios = [&](const auto& read) { return paired_ratios(tuning, candidate, read); };
  const std::vector<double> memory = ratios(&later_resident_bytes);
  const std::vector<double> sizes = ratios([&](const Trial& trial) { return size_of(trial, aim.goal); });
  if (memory.empty() || sizes.empty() || failed_trial_of(tuning, candidate) != nullptr) return std::nullopt;
  const std::vector<double> wall = ratios(&Trial::wall_seconds);
  const std::vector<double> cpu = ratios(&Trial::cpu_seconds);
  const auto [own, before] = paired_trials(tuning, candidate);
  Proof proof{*figures_of(own),    *figures_of(before), *estimate_of(memory),
              *estimate_of(sizes), estimate_of(wall),   estimate_of(cpu)};
  const bool is_by_cpu = proof.cpu_ratio && proof.wall_ratio &&
                         cpu_time_counts(proof.cpu_ratio->value, proof.wall_ratio->value, aim);
  proof.time_ratio = is_by_cpu ? proof.cpu_ratio : proof.wall_ratio;
  proof.is_rising = 2 * std::ranges::count_if(own, is_rising) > std::ssize(own);
  const auto expected = [&](const Trial& trial) { return expected_size_of(trial, aim.goal); };
  proof.expected_bytes = median_of(known_figures(own, expected)).value_or(0);
  if (!aim.lowers_size()) {
    proof.ruling =
        rule_on(is_by_cpu ? cpu : wall, 1 - least_gain, weigh_prices({sizes}, aim.highest_price()));
    return proof;
  }
  const double usual = proof.before.size().value;
  proof.ruling = rule_on(sizes, 1 - std::max(least_gain, least_saved_bytes / usual),
                         weigh_prices({wall, cpu}, aim.highest_price()));
  // A gain must outlast a decay of the baseline's memory, and a creep of its own.
  const bool fades = median_of(ratios(expected)) > 1 - least_gain / 2;
  if (fades && proof.ruling != Ruling::too_few_runs && proof.size_ratio.value <= 1 - least_gain)
    proof.ruling = Ruling::no_gain;
  return proof;
}

std::optional<Proof> best_proof(const Tuning& tuning, Among among) {
  const auto cost = [&](const Proof& proof) {
    return cost_of(tuning, proof.own.candidate, proof.expected_bytes,
                   proof.time_ratio ? proof.time_ratio->value : 1);
  };
  std::optional<Proof> best;
  for (std::size_t candidate = baseline + 1; candidate < tuning.candidates.size(); ++candidate) {
    if (among == Among::same_allocator && !tuning.keeps_allocator(candidate)) continue;
    const std::optional<Proof> proof = proof_of(tuning, candidate);
    if (proof && proof->ruling == Ruling::accepted && (!best || cost(*proof) < cost(*best))) best = proof;
  }
  return best;
}

}  // namespace heapsoak::tune
