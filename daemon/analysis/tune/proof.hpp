#pragma once

#include "analysis/paired.hpp"
#include "record/tuning.hpp"

namespace heapsoak::tune {

using paired::Estimate;

inline constexpr std::size_t fewest_confirming_runs = 3;
// A smaller gain is not worth a change.
inline constexpr double least_gain = 0.1;

// Of one candidate, over fresh runs. With one run, an interval is only its figure.
struct Figures {
  std::size_t candidate = baseline;
  std::size_t runs = 0;
  double trial_seconds = 0;
  Estimate resident_bytes;
  std::optional<double> peak_resident_bytes;
  std::optional<Estimate> wall_seconds;
  std::optional<Estimate> cpu_seconds;
};

// Nothing if none of the trials has a size.
std::optional<Figures> figures_of(const std::vector<const Trial*>& trials);

enum class Ruling { too_few_runs, no_sure_gain, over_limit, accepted };

// A candidate against the baseline, from the rounds of confirmation that have both.
struct Proof {
  Figures own;
  Figures before;
  Estimate memory_ratio;
  std::optional<Estimate> wall_ratio;
  std::optional<Estimate> cpu_ratio;
  std::optional<Estimate> time_ratio;  // the one of those two that counts
  Ruling ruling = Ruling::too_few_runs;
  bool is_close = false;   // more runs could change the ruling
  bool is_rising = false;  // its memory, at the end of most runs
};

// Nothing without such a round, or if the candidate has failed.
std::optional<Proof> proof_of(const Tuning& tuning, std::size_t candidate);

// The accepted one of the lowest cost.
enum class Among { all, same_allocator };
std::optional<Proof> best_proof(const Tuning& tuning, Among among);

}  // namespace heapsoak::tune
