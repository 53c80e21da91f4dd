#pragma once

#include "analysis/standing_findings.hpp"

namespace heapsoak {

// Keeps a running soak's trends current, a few cells at a time, within a small share of a core.
class LiveJudge {
 public:
  explicit LiveJudge(const RunRecord& run);

  // Call it about once a second.
  void work();

  RunResult result() const;

 private:
  struct CellWatch {
    StandingFindings standing;
    Duration next_due{};
    bool final = false;
    std::int64_t generation = 0;
  };

  void judge(std::size_t index);

  const RunRecord& run_;
  std::vector<CellRecord> cells_;
  std::vector<TrendJudgement> trends_;
  std::vector<CellWatch> watches_;
  std::size_t next_ = 0;
  Duration credit_{};
};

}  // namespace heapsoak
