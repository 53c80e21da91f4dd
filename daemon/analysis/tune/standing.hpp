#pragma once

#include "record/tuning.hpp"

namespace heapsoak::tune {

// How candidates rank in the search. Its trials are few, so these figures are rough, and are never reported
// as a result.

// The mean over the later half of a trial, or its peak if that is all that is known.
std::optional<double> later_resident_bytes(const Trial& trial);
// The same, unless it was still rising or falling: then where that would soon take it.
std::optional<double> expected_resident_bytes(const Trial& trial);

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
};

// For choosing between two candidates. A change must pay for itself, and a purge is a change to the code.
double cost_of(const Tuning& tuning, std::size_t candidate, double resident_bytes, double time_ratio);

// Memory is from that round, and time from all of the search. Nothing if it has failed, or has no trial
// there.
std::optional<Standing> standing_of(const Tuning& tuning, std::size_t candidate, int round);
// Of all but the baseline, the best first.
std::vector<Standing> standings_in(const Tuning& tuning, int round);

}  // namespace heapsoak::tune
