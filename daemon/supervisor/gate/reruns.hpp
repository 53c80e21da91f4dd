#pragma once

#include "analysis/result.hpp"
#include "supervisor/event_loop.hpp"
#include "supervisor/launch.hpp"
#include "supervisor/output_log.hpp"
#include "supervisor/source.hpp"

// What is run after a soak, to judge it against its baseline and to explain its counts.
namespace heapsoak::gate {

struct RerunContext {
  EventLoop& loop;
  const Launcher& launcher;
  const Sources& sources;
  fs::path run_folder;
  OutputLog log{run_folder / "logs/reruns.log"};
};

// Times the reference's build against the cell's, or notes why that cannot be done.
void time_against(RerunContext& context, const CellResult& cell, Reference& reference);

// How far allocations per call differ between fresh processes of the cell's build.
double spread_of_counts(RerunContext& context, const CellResult& cell);

// Where a call allocates, from a rerun that records every stack. `reference` may be null.
std::optional<std::vector<CountSite>> find_count_sites(RerunContext& context, const CellResult& cell,
                                                       const Reference* reference);

}  // namespace heapsoak::gate
