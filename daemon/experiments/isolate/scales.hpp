#pragma once

#include "analysis/paired.hpp"
#include "experiments/isolate/laboratory.hpp"

namespace heapsoak::isolate {

// What a script gains in one repeat.
struct Growth {
  paired::Answer answer = paired::Answer::not_known;  // `different` if it grows
  std::optional<paired::Estimate> per_repeat;
  double per_second = 0;
  double seconds = 0;  // of one repeat
  std::set<std::size_t> astray;

  bool grows() const { return answer == paired::Answer::different; }
  bool is_level() const { return answer == paired::Answer::same; }
  double value() const { return per_repeat ? per_repeat->value : 0; }
};

// Of many repeats, by the later half of them.
struct Endurance : Growth {
  std::optional<paired::Estimate> bytes;
  std::optional<paired::Estimate> count;
  std::int64_t repeats = 0;
  bool grew_at_first = false;
};

// Runs experiments in rounds of equal work, between readings, until their gains give an answer.
class Scales {
 public:
  Scales(Laboratory& laboratory, const Material& material, Gauge gauge);

  // Whether it grows at all. To be level, `bar` must be ruled out.
  Growth weigh(const Script& script, double bar);
  // Whether it grows by more than `bar`.
  Growth weigh_against(const Script& script, double bar);
  // The same as `weigh`, for what may be a runtime's warm-up. It goes on for up to that time, and judges the
  // later half.
  Growth outlast(const Script& script, double bar, double seconds);
  // Repeats it as often as fits in that time, of which a `paced` one takes all. `expected` is for one repeat.
  Endurance endure(const Script& script, double expected, double seconds, bool is_paced);
  // Whether the process that has just grown so goes on without any work.
  bool grows_by_itself(const Growth& growth);

  Laboratory& laboratory() const { return laboratory_; }
  double seconds_of_round() const { return seconds_of_round_; }
  // Less in one repeat is no growth.
  double least() const { return gauge_ == Gauge::bytes ? 4 : 0.01; }
  std::int64_t experiments() const { return experiments_; }

 private:
  Growth run_rounds(const Script& script, double floor, double bar, std::size_t most_rounds);
  std::int64_t repeats_within(double seconds, double share_of_room, const Gain& one, double expected) const;

  Laboratory& laboratory_;
  const Material& material_;
  Gauge gauge_;
  double seconds_of_round_;
  double grain_;  // less than this may not show in a round
  std::int64_t experiments_ = 0;
};

}  // namespace heapsoak::isolate
