#pragma once

#include "analysis/compare/families.hpp"
#include "record/tuning.hpp"
#include "store/run_writer.hpp"
#include "store/timing_store.hpp"
#include "supervisor/compare/heats.hpp"
#include "supervisor/prepare/prepared_workload.hpp"

namespace heapsoak::compare {

// What a comparison works with.
struct CompareContext {
  EventLoop& loop;
  const JobRequests& requests;
  RunRecord& run;
  Timings& timings;
  tune::Tunings& commands;
  RunWriter& writer;
  TimingWriter& timing_writer;
  const Launcher& launcher;
  fs::path log_folder;
  Duration origin = monotonic_now();
};

// Measures one family after another: its twins, each cell's pilot, and then its heats. Commands come last. A
// request to stop ends it at once, as interrupted, and loses only the heat that was going on.
void compare_families(CompareContext& context, const PreparedWorkloads& prepared);

}  // namespace heapsoak::compare
