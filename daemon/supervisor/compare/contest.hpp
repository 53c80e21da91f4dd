#pragma once

#include "store/compare_store.hpp"
#include "store/run_writer.hpp"
#include "supervisor/compare/heats.hpp"
#include "supervisor/source.hpp"

namespace heapsoak::compare {

// What a comparison works with.
struct Contest {
  EventLoop& loop;
  RunRecord& run;
  Trials& trials;
  RunWriter& writer;
  TrialWriter& trial_writer;
  const Launcher& launcher;
  fs::path log_folder;
  Duration origin = monotonic_now();
};

// Measures one family after another: its twins, each cell's pilot, and then its heats. A stop signal ends it
// at once, as interrupted, and loses only the heat that was going on.
void run_contest(Contest& contest, const Sources& sources);

}  // namespace heapsoak::compare
