#pragma once

#include "record/gate.hpp"

namespace heapsoak::gate {

// A load does not get through the same work every night, and a program's memory may follow its work. If the
// program made so many more allocations by the age `last_ms` that this could explain a size of `factor` times
// the earlier one, this gives how many times as many. `tolerated_share` is the rise that needs no explaining.
std::optional<double> work_that_could_explain(const Profile& before, const Profile& now, std::int64_t last_ms,
                                              double factor, double tolerated_share);

// The same for clients at once, which cost memory however little they ask: how many times as many
// descriptors.
std::optional<double> clients_that_could_explain(const Profile& before, const Profile& now,
                                                 std::int64_t last_ms, double factor, double tolerated_share);

// True if it has answered its load at the same pace, as under a load that has a rate.
bool served_as_much(const Served& before, const Served& now);

// True if an earlier night did about as much work as `tonight`, with clearly less memory.
bool did_as_much_with_less(const BusiestNight& earlier, const NightPoint& tonight, double tolerated_share);

}  // namespace heapsoak::gate
