#pragma once

#include <functional>

#include "analysis/tune/work.hpp"

namespace heapsoak::tune {

// The trials of one workload, within its time. It knows nothing of processes.
class Laboratory {
 public:
  struct Means {
    // What it throws leaves the search, and loses only that trial.
    std::function<Trial(const Candidate&, std::int64_t length, std::optional<double> limit_bytes)> run;
    std::function<double()> seconds_left;
    std::function<void()> after_trial = [] {};
  };

  Laboratory(Tuning& tuning, Work work, Means means)
      : tuning_(tuning), work_(work), means_(std::move(means)) {}

  Tuning& tuning() { return tuning_; }
  const Work& work() const { return work_; }
  double seconds_left() const { return means_.seconds_left(); }
  int round() const { return round_; }
  std::int64_t length() const { return length_; }

  void begin_round(Stage stage, std::int64_t length);
  // What a trial of this round may be expected to take.
  double seconds_of_trial() const { return work_.seconds_for(length_); }

  // Its place among the candidates, which it is given if it has none yet.
  std::size_t enter(const Candidate& candidate);
  bool has_run(std::size_t candidate) const;  // in this round
  // It does nothing for one that has failed, or once the baseline has.
  void run(std::size_t candidate, std::optional<double> limit_bytes = {});

 private:
  Tuning& tuning_;
  Work work_;
  Means means_;
  Stage stage_ = Stage::screening;
  int round_ = -1;
  std::int64_t length_ = 0;
};

}  // namespace heapsoak::tune
