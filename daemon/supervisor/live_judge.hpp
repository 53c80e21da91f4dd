#pragma once

#include "analysis/restarts/standing_findings.hpp"
#include "store/run_writer.hpp"

namespace heapsoak {

// Keeps a running soak's trends current, a few cells at a time, within a small share of a core.
class LiveJudge {
 public:
  LiveJudge(RunRecord& run, RunWriter& writer) : run_(run), writer_(writer) {}

  // Call it about once a second.
  void work();

  RunResult result();
  // True if its cell is inconclusive, and only for want of time, or if it passes and the plan seeks growth.
  bool could_time_settle(const ProcessRecord& process) const;
  // For a cell that is about to get another process.
  CellResult last_word_on(const CellRecord& cell);

 private:
  struct CellWatch {
    Figure period_began;
    StandingFindings standing;
    TrendJudgement trends;
    Duration next_due{};
    bool final = false;
  };

  CellWatch& watch_of(const CellRecord& cell);
  void judge(const CellRecord& cell);
  void keep_standing(const CellRecord& cell, const std::vector<Finding>& findings);

  RunRecord& run_;
  RunWriter& writer_;
  std::map<std::int64_t, CellWatch> watches_;  // by process
  std::size_t next_ = 0;
  Duration credit_{};
};

}  // namespace heapsoak
