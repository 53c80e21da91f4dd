#include "analysis/tune/proof.hpp"

#include <functional>

#include "analysis/tune/standing.hpp"
#include "base/median.hpp"

namespace heapsoak::tune {
namespace {

// A gain is decided at this confidence, since runs are added while it is in doubt.
constexpr double confidence_of_gain = 0.99;
constexpr double least_saved_bytes = 1 * mib;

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

template <typename Read>
std::vector<double> paired_ratios(const Trials& own, const Trials& before, Read read) {
  std::vector<double> ratios;
  for (std::size_t index = 0; index < own.size(); ++index) {
    const std::optional<double> one = std::invoke(read, *own[index]);
    const std::optional<double> other = std::invoke(read, *before[index]);
    if (one > 0 && other > 0) ratios.push_back(*one / *other);
  }
  return ratios;
}

std::optional<Estimate> estimate_of(const std::vector<double>& figures) {
  return figures.size() == 1 ? Estimate{figures[0], figures[0], figures[0]} : paired::estimate(figures);
}

void rule_on(Proof& proof, const Aim& aim, const std::vector<double>& goal_ratios,
             double expected_memory_ratio) {
  if (goal_ratios.size() < fewest_confirming_runs) return;
  const bool is_for_memory = aim.goal == Goal::memory;
  const Estimate gain = *paired::estimate(goal_ratios, confidence_of_gain);
  const std::optional<Estimate> price = is_for_memory ? proof.time_ratio : proof.memory_ratio;
  const double limit = 1 + (is_for_memory ? aim.max_slowdown : aim.max_growth);
  // A gain must outlast a decay of the baseline's memory, and a creep of its own.
  const bool lasts = !is_for_memory || (expected_memory_ratio <= 1 - least_gain / 2 &&
                                        proof.before.resident_bytes.value - proof.own.resident_bytes.value >=
                                            least_saved_bytes);
  const bool is_large = gain.value <= 1 - least_gain && lasts;
  proof.ruling = !is_large || gain.high >= 1     ? Ruling::no_sure_gain
                 : price && price->value > limit ? Ruling::over_limit
                                                 : Ruling::accepted;
  proof.is_close =
      is_large && (!price || price->low <= limit) && (gain.high >= 1 || (price && price->high > limit));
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
                 .wall_seconds = estimate_of(known_figures(trials, &Trial::wall_seconds)),
                 .cpu_seconds = estimate_of(known_figures(trials, &Trial::cpu_seconds))};
}

std::optional<Proof> proof_of(const Tuning& tuning, std::size_t candidate) {
  Trials own;
  Trials before;
  for (const Trial& trial : tuning.trials) {
    if (trial.candidate != candidate || trial.stage != Stage::confirmation) continue;
    const auto partner = std::ranges::find_if(tuning.trials, [&](const Trial& other) {
      return other.candidate == baseline && other.round == trial.round;
    });
    if (partner == tuning.trials.end()) continue;
    own.push_back(&trial);
    before.push_back(&*partner);
  }
  const std::vector<double> memory = paired_ratios(own, before, later_resident_bytes);
  if (memory.empty() || failed_trial_of(tuning, candidate) != nullptr) return std::nullopt;
  const std::vector<double> wall = paired_ratios(own, before, &Trial::wall_seconds);
  const std::vector<double> cpu = paired_ratios(own, before, &Trial::cpu_seconds);
  Proof proof{*figures_of(own), *figures_of(before), *estimate_of(memory), estimate_of(wall),
              estimate_of(cpu)};
  const bool is_by_cpu = proof.cpu_ratio && proof.wall_ratio &&
                         cpu_time_counts(proof.cpu_ratio->value, proof.wall_ratio->value, tuning.aim);
  proof.time_ratio = is_by_cpu ? proof.cpu_ratio : proof.wall_ratio;
  proof.is_rising =
      2 * std::ranges::count_if(own,
                                [](const Trial* trial) {
                                  return expected_resident_bytes(*trial) >
                                         (1 + 2 * least_gain) * later_resident_bytes(*trial).value_or(0) +
                                             least_saved_bytes;
                                }) >
      std::ssize(own);
  rule_on(proof, tuning.aim,
          tuning.aim.goal == Goal::memory ? memory
          : is_by_cpu                     ? cpu
                                          : wall,
          *median_of(paired_ratios(own, before, expected_resident_bytes)));
  return proof;
}

std::optional<Proof> best_proof(const Tuning& tuning, Among among) {
  const auto cost = [&](const Proof& proof) {
    return cost_of(tuning, proof.own.candidate, proof.own.resident_bytes.value,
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
