#pragma once

#include <functional>

#include "analysis/paired.hpp"
#include "analysis/tune/standing.hpp"

namespace heapsoak::tune {

using paired::Estimate;

inline constexpr std::size_t fewest_confirming_runs = 3;

// Of one candidate, over fresh runs. With one run, an interval is only its figure.
struct Figures {
  std::size_t candidate = baseline;
  std::size_t runs = 0;
  double trial_seconds = 0;
  Estimate resident_bytes;
  std::optional<double> peak_resident_bytes;
  std::optional<Estimate> container_peak_bytes;
  std::optional<Estimate> wall_seconds;
  std::optional<Estimate> cpu_seconds;

  // The one that the goal is about.
  Estimate size() const { return container_peak_bytes.value_or(resident_bytes); }
};

// Nothing if none of the trials has a size.
std::optional<Figures> figures_of(const std::vector<const Trial*>& trials);

// The candidate's figure over the baseline's, for each round of confirmation in which both have one.
std::vector<double> paired_ratios(const Tuning& tuning, std::size_t candidate,
                                  const std::function<std::optional<double>(const Trial&)>& read);

// Each of the last three is shown, and not only measured.
enum class Ruling { too_few_runs, gain_not_known, cost_not_known, no_gain, over_limit, accepted };

inline constexpr std::array<std::string_view, 6> ruling_names{
    "too_few_runs", "gain_not_known", "cost_not_known", "no_gain", "over_limit", "accepted"};

// A candidate against the baseline, from the rounds of confirmation that have both.
struct Proof {
  Figures own;
  Figures before;
  Estimate memory_ratio;
  Estimate size_ratio;  // the same, unless the goal is the peak
  std::optional<Estimate> wall_ratio;
  std::optional<Estimate> cpu_ratio;
  std::optional<Estimate> time_ratio;  // the one of those two that counts
  Ruling ruling = Ruling::too_few_runs;
  double expected_bytes = 0;  // its size, with a rise or a fall that had not ended
  bool is_rising = false;     // its memory, at the end of most runs

  bool is_undecided() const { return ruling <= Ruling::cost_not_known; }
};

// Nothing without such a round, or if the candidate has failed.
std::optional<Proof> proof_of(const Tuning& tuning, std::size_t candidate);

// The accepted one of the lowest cost.
enum class Among { all, same_allocator };
std::optional<Proof> best_proof(const Tuning& tuning, Among among);

}  // namespace heapsoak::tune
