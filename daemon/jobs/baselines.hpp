#pragma once

#include "record/run_record.hpp"

namespace heapsoak {

// A plan that checks for regressions needs one of the two folders.
struct BaselineRequest {
  std::optional<std::string> run;
  std::optional<std::string> history;
  bool is_required = false;  // a history without a baseline is an Error
};

// Makes one stored run the baseline of every cell of `plan`.
gate::Gate gate_against(const fs::path& folder, const Plan& plan);

// Before anything runs. A run that is `resumed` is not its own baseline.
gate::Gate choose_baselines(const BaselineRequest& request, const Plan& plan, const fs::path& resumed);

// Throws if the stored run is a daemon's or a comparison.
void require_soak_with_an_end(const RunRecord& run, const fs::path& folder);

// The run's folder, for a path that may also name its run.db.
fs::path run_folder_of(const std::string& path);

}  // namespace heapsoak
