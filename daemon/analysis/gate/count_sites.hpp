#pragma once

#include "record/finding.hpp"

namespace heapsoak::gate {

// Merges stacks that allocate at one line for one caller, and gives each its change from `before`, if that is
// known. Lines move between builds, so sites are matched by their functions. The largest rise comes first,
// and otherwise the most allocations.
std::vector<CountSite> rank_count_sites(const std::vector<CountSite>& now,
                                        const std::optional<std::vector<CountSite>>& before);

}  // namespace heapsoak::gate
