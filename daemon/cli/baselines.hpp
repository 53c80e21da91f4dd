#pragma once

#include "cli/command.hpp"
#include "record/run_record.hpp"

namespace heapsoak::cli {

// Makes one stored run the baseline of every cell of `plan`.
gate::Gate gate_against(const fs::path& folder, const Plan& plan);

// From --baseline or --history, before anything runs. Without either, the gate has no baseline. A run that is
// `resumed` is not its own.
gate::Gate choose_baselines(const Arguments& arguments, const Plan& plan, const fs::path& resumed);

// The run's folder, for a path that may also name its run.db.
fs::path run_folder_of(const std::string& path);

}  // namespace heapsoak::cli
