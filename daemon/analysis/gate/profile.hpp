#pragma once

#include "analysis/result.hpp"

namespace heapsoak::gate {

Profile profile_of(const CellRecord& cell, const Measures& measures);

Served served_by(const CellRecord& cell);
// The latest first.
std::span<const Reference> references_of(const CellRecord& cell);

struct CommitRange {
  std::string good;
  std::string bad;

  std::string text() const { return short_id(good) + ".." + short_id(bad); }
};
// From the baseline that the finding names, or else the latest. Nothing unless both runs know their commits,
// and those differ.
std::optional<CommitRange> commits_since_baseline(const CellRecord& cell, const Finding& finding = {});

// False of a cell that never got to a sample, which is no baseline.
bool has_figures(const CellRecord& cell);

NightPoint point_of(const CellResult& cell);
Night night_of(const RunResult& result);

// What differs between two profiles, and what can still be compared.
struct Changes {
  std::vector<std::string> lines;
  bool same_build = true;
  bool same_inputs = true;
  bool counts_compare = true;
  bool memory_compares = true;
  bool time_compares = true;

  bool only_inputs_differ() const { return !same_inputs && time_compares; }
};

Changes changes_between(const Profile& before, const Profile& now);

}  // namespace heapsoak::gate
