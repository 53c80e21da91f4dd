#pragma once

#include "analysis/result.hpp"
#include "experiments/runner.hpp"

// What is run after a soak, to judge it against its baseline and to explain its counts.
namespace heapsoak::gate {

struct RerunContext {
  experiments::Runner& runner;
  OutputLog log{runner.log_folder() / "reruns.log"};
};

// Times the reference's build against the cell's, or notes why that cannot be done.
void time_against(RerunContext& context, const CellResult& cell, Reference& reference);

// Takes the counts again where the stored ones do not compare with the cell's, or notes why that cannot be
// done.
void recount_for(RerunContext& context, const CellResult& cell, Reference& reference);

// Notes how far the counts per call differ between fresh processes of the cell's build.
void measure_spread(RerunContext& context, const CellResult& cell, Recount& recount);

enum class SitesOf { allocations, live_blocks };

// From a rerun that records every stack. `reference` may be null.
std::optional<std::vector<CountSite>> find_count_sites(RerunContext& context, const CellResult& cell,
                                                       const Reference* reference, SitesOf wanted);

}  // namespace heapsoak::gate
