#pragma once

#include <span>

#include "watcher/program_groups.hpp"

// What the processes of a cell come to together, whether heapsoak has started them or only looks on.
namespace heapsoak {

// Adds what one process has had between two readings.
void add_faults(Sample& sum, const ProcessStat& before, const ProcessStat& now);

void count_tasks(Census& census, std::span<const ProcessStat> living, std::span<const ProcessStat> zombies);

// Of one look, whose `census` is complete. The faults are those of `so_far`, and the peak is no lower.
Sample sum_of_family(std::span<const ProgramGroups::Member> members, const Census& census,
                     const Sample& so_far);

}  // namespace heapsoak
