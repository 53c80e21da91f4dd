#pragma once

#include "record/run_record.hpp"

namespace heapsoak::gate {

// A folder of runs, one for each night.
class RunHistory {
 public:
  struct Entry {
    fs::path folder;
    std::optional<Night> night;  // unless it is unfinished or unreadable
    bool is_accepted = false;
    // If it needs an acceptance that it lacks, it is the baseline only of these, which no run before it has.
    std::optional<std::set<std::pair<std::string, std::string>>> only_cells;
  };

  // The runs with which a cell is compared.
  struct Line {
    const Entry* latest = nullptr;  // that passed or was accepted, and has the cell
    const Entry* anchor = nullptr;  // the oldest such run on the same terms, from the latest acceptance on
    double nightly_wander = 0;
    std::optional<BusiestNight> busiest_night;
  };

  // A folder that does not exist is an empty history.
  explicit RunHistory(const fs::path& folder, const fs::path& left_out = {});

  static bool is_history(const fs::path& folder);
  // The folder must exist.
  static void mark_as_history(const fs::path& folder);

  // Oldest first.
  const std::vector<Entry>& entries() const { return entries_; }
  // Why runs were left out.
  const std::vector<std::string>& problems() const { return problems_; }
  // Those that passed or were accepted, the latest first. A run counts as made when it is accepted.
  const std::vector<const Entry*>& baselines() const { return baselines_; }
  Line line_of(const std::string& workload, const std::string& allocator) const;

  void accept(const fs::path& run) const;

 private:
  std::vector<Entry> entries_;
  std::vector<const Entry*> baselines_;
  std::vector<std::string> problems_;
  std::int64_t acceptances_ = 0;
};

}  // namespace heapsoak::gate
