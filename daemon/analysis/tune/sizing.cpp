#include "analysis/tune/sizing.hpp"

#include <fmt/format.h>

#include "analysis/tune/proof.hpp"
#include "base/log.hpp"

namespace heapsoak::tune {
namespace {

constexpr double room_over_usual = 1.1;
constexpr double room_over_peak = 1.2;
// Its code is charged to whoever read that first, which on another machine is the container.
constexpr double room_for_code = 16 * mib;
constexpr double rise_after_failure = 1.5;
constexpr int most_limits_tried = 3;
constexpr double share_for_long_run = 0.7;

std::int64_t in_whole_mebibytes(double bytes) { return std::llround(std::ceil(bytes / mib) * mib); }

std::int64_t limit_for(double peak_bytes) {
  return in_whole_mebibytes(room_over_peak * peak_bytes + room_for_code);
}

LimitProof proof_by(const Trial& run, bool has_ended) {
  if (!run.failure.empty()) return LimitProof::failed;
  const std::vector<ResidentAt>& course = run.charged.empty() ? run.course : run.charged;
  const bool is_rising = !has_ended && !course.empty() &&
                         expected_level(course) > (1 + least_gain) * later_mean(course) + least_saved_bytes &&
                         expected_level(course) > run.container_peak_bytes;
  if (is_rising) return LimitProof::still_rising;
  return run.limit_bytes ? LimitProof::held : LimitProof::no_cgroup;
}

}  // namespace

std::optional<Sizing> sizing_of(const Tuning& tuning) {
  if (tuning.aim.goal != Goal::peak) return std::nullopt;
  const std::optional<Proof> best = best_proof(tuning, Among::all);
  Sizing sizing{.candidate = best ? best->own.candidate : baseline};
  for (const Trial& trial : tuning.trials) {
    if (trial.candidate != sizing.candidate) continue;
    if (trial.stage == Stage::limit) sizing.long_run = &trial;
    sizing.peak_bytes = std::max(sizing.peak_bytes, trial.container_peak_bytes.value_or(0));
    // Later trials are longer. What is resident has the code too, and what is charged the files and the
    // kernel's.
    if (trial.failure.empty())
      sizing.usual_bytes = std::max(later_resident_bytes(trial).value_or(0),
                                    trial.charged.empty() ? 0 : later_mean(trial.charged));
  }
  if (sizing.peak_bytes == 0) return std::nullopt;
  sizing.limit_bytes = limit_for(sizing.peak_bytes);
  if (const Trial* run = sizing.long_run) {
    // A job that ends may well be at its largest then.
    sizing.proof = proof_by(*run, tuning.unit == WorkUnit::whole_runs);
    if (run->limit_bytes) sizing.limit_bytes = std::llround(*run->limit_bytes);
  }
  sizing.request_bytes =
      std::min(sizing.limit_bytes, in_whole_mebibytes(room_over_usual * sizing.usual_bytes));
  return sizing;
}

void try_limit(Laboratory& laboratory) {
  const Tuning& tuning = laboratory.tuning();
  std::optional<Sizing> sizing = sizing_of(tuning);
  if (!sizing || failed_trial_of(tuning, baseline) != nullptr) return;
  std::int64_t limit = sizing->limit_bytes;
  for (int attempt = 0; attempt < most_limits_tried; ++attempt) {
    const std::int64_t length = std::max(
        laboratory.length(), laboratory.work().length_for(share_for_long_run * laboratory.seconds_left()));
    laboratory.begin_round(Stage::limit, length);
    if (attempt > 0 && laboratory.seconds_left() < laboratory.seconds_of_trial() / 2) return;
    log::info(fmt::format("{}: trying a limit of {}, for about {}", tuning.workload,
                          format_bytes(static_cast<double>(limit)),
                          format_seconds(laboratory.seconds_of_trial())));
    laboratory.run(sizing->candidate, static_cast<double>(limit));
    sizing = sizing_of(tuning);
    if (!sizing || failed_trial_of(tuning, sizing->candidate) != nullptr) return;
    const bool has_failed = sizing->proof == LimitProof::failed;
    // A run that is killed does not show its peak, which another candidate's may.
    double peak = sizing->peak_bytes;
    for (const Trial& trial : tuning.trials)
      peak = std::max(peak, has_failed ? trial.container_peak_bytes.value_or(0) : 0);
    const auto needed = static_cast<double>(limit_for(peak));
    if (!has_failed &&
        (sizing->proof != LimitProof::held || needed <= room_over_usual * static_cast<double>(limit)))
      return;
    limit = in_whole_mebibytes(
        std::max(needed, has_failed ? rise_after_failure * static_cast<double>(limit) : 0));
  }
}

}  // namespace heapsoak::tune
