#pragma once

#include <optional>

#include "analysis/trend/observations.hpp"

// How growth is spread over time.
namespace heapsoak::trend {

double least_squares_slope(ObservationView levels);

// How many equal rises would be as concentrated as these: 1 for a single step, whatever else is there.
double count_rises(ObservationView levels);

// The gain without the largest rise between next-but-one levels, since a step can straddle a block.
double gain_beside_step(ObservationView levels, double slope);

// True if two steps with nothing between them explain the levels much better than a line does.
bool is_two_steps(ObservationView levels);

// The length of the pause that the levels end in, or 0 if the growth has come out of ones like it before.
// So a cache that is full has stopped, and stairs between two steps have not.
double final_pause(ObservationView levels);

// The rate in the second half of a window, against the least that growth without end would keep.
struct Decay {
  double surplus = 0;  // in standard errors
  double to_come = 0;  // what is left to grow, if the rate goes on decaying as it has
};

Decay measure_decay(ObservationView levels);

// What a run of twice the length would add, if growth has slowed by more than noise can explain.
// A line adds twice as much with each doubling of its age, and a logarithm the same amount.
std::optional<double> slowed_prospect(ObservationView levels);

}  // namespace heapsoak::trend
