#pragma once

#include "allocators/settings.hpp"
#include "analysis/result.hpp"
#include "analysis/tune/work.hpp"

namespace heapsoak::tune {

// What a first soak under the baseline tells the search.

// How a symptom bears on the settings that are for it.
enum class Sign { absent, possible, present };
Sign sign_of(Symptom symptom, const CellResult& cell);

// True of a leak, a crash, a hang or an error, which no setting cures. No limit holds a leak, even
// one that is allowed.
bool blocks_tuning(const Finding& finding, Goal goal);
bool is_leak(const Finding& finding);

// Of a workload that makes calls.
Work work_of_calls(const CellRecord& cell);

// A trial must be long enough to show the soak's memory, its waste and, if that is the goal, its peak. It
// should end before the soak reached its limit.
void bound_lengths(Work& work, const CellRecord& cell, Goal goal);

}  // namespace heapsoak::tune
