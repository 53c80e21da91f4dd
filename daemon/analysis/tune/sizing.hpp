#pragma once

#include "analysis/tune/laboratory.hpp"

// What a container of the workload should ask for, and be limited to.
namespace heapsoak::tune {

// What its long run has shown of the limit.
enum class LimitProof { held, no_cgroup, not_run, failed, still_rising };

inline constexpr std::array<std::string_view, 5> limit_proof_names{"held", "no_cgroup", "not_run", "failed",
                                                                   "still_rising"};

struct Sizing {
  std::size_t candidate = baseline;
  double usual_bytes = 0;
  double peak_bytes = 0;           // the highest of all its runs
  std::int64_t request_bytes = 0;  // these two are whole MiB
  std::int64_t limit_bytes = 0;
  LimitProof proof = LimitProof::not_run;
  const Trial* long_run = nullptr;

  bool can_be_given() const { return proof == LimitProof::held || proof == LimitProof::no_cgroup; }
};

// Of the recommendation, or else of the baseline. Nothing unless the goal is the peak, and that has run.
std::optional<Sizing> sizing_of(const Tuning& tuning);

// Runs it under its limit, and again under a higher one if that was too tight.
void try_limit(Laboratory& laboratory);

}  // namespace heapsoak::tune
