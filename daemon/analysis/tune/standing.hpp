#pragma once

#include <span>

#include "record/tuning.hpp"

namespace heapsoak::tune {

// How candidates rank in the search. Its trials are few, so these figures are rough, and are never reported
// as a result.

// A smaller gain is not worth a change.
inline constexpr double least_gain = 0.1;
inline constexpr double least_saved_bytes = 2 * mib;

double later_mean(std::span<const ResidentAt> course);
// The same, unless it was still rising or falling: then where that would soon take it.
double expected_level(std::span<const ResidentAt> course);

// The mean over the later half of a trial, or its peak if that is all that is known.
std::optional<double> later_resident_bytes(const Trial& trial);
// That, or for the goal `peak` its peak as a container counts it.
std::optional<double> size_of(const Trial& trial, Goal goal);
// With what is to be expected of a rise or a fall that had not ended.
std::optional<double> expected_size_of(const Trial& trial, Goal goal);

// Of the two times of a command, the one that counts: the worse, unless time is the goal and the worse is
// within the limit.
bool cpu_time_counts(double cpu_ratio, double wall_ratio, const Aim& aim);

// Over the baseline's trials of the same round.
std::optional<double> time_ratio_of(const Tuning& tuning, const Trial& trial);

// One that has failed is not tried again. The baseline may reach the memory limit.
const Trial* failed_trial_of(const Tuning& tuning, std::size_t candidate);

struct Standing {
  std::size_t candidate = 0;
  double goal_ratio = 1;  // of the figure that is to be lowered, over the baseline's
  double strain = 0;      // above 1 the other figure is past its limit
  double cost = 0;        // the lowest is best
  double noise = 0;       // of the cost, as a share of it
  double size_ratio = 1;  // as measured, where the others allow for a rise or a fall that had not ended
  std::optional<double> time_ratio;
  bool saves_enough = false;  // of bytes, if a size is the goal
  bool is_gain_seen = false;  // and not only foreseen from such a fall

  bool promises(double gain) const { return goal_ratio <= 1 - gain && saves_enough; }
};

// For choosing between two candidates. A change must pay for itself, and a purge takes a library and a
// thread.
double cost_of(const Tuning& tuning, std::size_t candidate, double resident_bytes, double time_ratio);

int last_round_of_search(const Tuning& tuning, std::size_t candidate);

// Memory is from that round, and time from all of the search. Nothing if it has failed, or has no trial
// there.
std::optional<Standing> standing_of(const Tuning& tuning, std::size_t candidate, int round);
// In the last round of the search that it had a part in.
std::optional<Standing> latest_standing_of(const Tuning& tuning, std::size_t candidate);
// Of all but the baseline, the best first.
std::vector<Standing> standings_in(const Tuning& tuning, int round);

}  // namespace heapsoak::tune
