#pragma once

#include "analysis/compare/families.hpp"
#include "experiments/compare/heats.hpp"
#include "record/tuning.hpp"
#include "store/run_writer.hpp"
#include "store/timing_store.hpp"

namespace heapsoak::compare {

// What a comparison works with.
struct CompareContext {
  experiments::Runner& runner;
  RunRecord& run;
  Timings& timings;
  tune::Tunings& commands;
  RunWriter& writer;
  TimingWriter& timing_writer;
  Duration origin = monotonic_now();
};

// Measures one family after another: its twins, each cell's pilot, and then its heats. Commands come last. A
// request to stop ends it at once, as interrupted, and loses only the heat that was going on.
void compare_families(CompareContext& context);

}  // namespace heapsoak::compare
