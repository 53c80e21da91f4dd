#pragma once

#include <functional>

#include "analysis/result.hpp"
#include "cli/command.hpp"
#include "supervisor/process/launch.hpp"

// The steps that a soak and a comparison both take, in their order.
namespace heapsoak::cli {

// Gives a record whose plan is complete its clock, its start and its processes.
void begin_record(RunRecord& run);

// Throws if an allocator or a workload cannot run.
void try_plan(const Launcher& launcher, RunRecord& run);

// Throws if the stored run is a daemon's or a comparison.
void require_soak_with_an_end(const RunRecord& run, const fs::path& folder);

ExitStatus status_of(Verdict verdict);

// Writes the files, prints the text, and gives the verdict's exit status.
ExitStatus deliver(Verdict verdict, const std::string& text, const fs::path& folder,
                   const std::function<void()>& write_files);

}  // namespace heapsoak::cli
