#include "analysis/tune/laboratory.hpp"

#include "analysis/tune/standing.hpp"

namespace heapsoak::tune {

void Laboratory::begin_round(Stage stage, std::int64_t length) {
  stage_ = stage;
  length_ = length;
  ++round_;
}

std::size_t Laboratory::enter(const Candidate& candidate) {
  const std::size_t place = std::ranges::find(tuning_.candidates, candidate) - tuning_.candidates.begin();
  if (place == tuning_.candidates.size()) tuning_.candidates.push_back(candidate);
  return place;
}

bool Laboratory::has_run(std::size_t candidate) const {
  return std::ranges::any_of(tuning_.trials, [&](const Trial& trial) {
    return trial.candidate == candidate && trial.round == round_;
  });
}

void Laboratory::run(std::size_t candidate, std::optional<double> limit_bytes) {
  if (failed_trial_of(tuning_, candidate) != nullptr || failed_trial_of(tuning_, baseline) != nullptr) return;
  Trial trial = means_.run(tuning_.candidates.at(candidate), length_, limit_bytes);
  trial.candidate = candidate;
  trial.stage = stage_;
  trial.round = round_;
  // The soak had a probe or a twin, and so is only a first guess at the pace.
  if (candidate == baseline && trial.failure.empty() && !trial.course.empty()) {
    const double working = work_.unit == WorkUnit::milliseconds
                               ? work_.seconds_per_unit * static_cast<double>(length_)
                               : trial.course.back().seconds;
    if (working > 0) work_.seconds_per_unit = working / static_cast<double>(length_);
    work_.overhead_seconds = std::max(0.0, trial.seconds - working);
  }
  tuning_.trials.push_back(std::move(trial));
  means_.after_trial();
}

}  // namespace heapsoak::tune
