#pragma once

#include "analysis/verdict/cases.hpp"

namespace heapsoak {

// Keeps a running cell's trend findings from flapping as it is judged again and again.
//
// A finding is raised once every judgement has shown it while the process grew half as old again, or for an
// eighth of the window. One of rising memory is cleared as soon as the rules no longer have it, since they
// keep it until its growth is ruled out. Any other is cleared after the same wait.
class StandingFindings {
 public:
  // Gives `fresh` with the findings that stand. `age` is the process's, and never goes back.
  TrendJudgement settle(const CellRecord& cell, TrendJudgement fresh, Duration age);

 private:
  friend void rules::lasting(LiveCase& it);

  struct Entry {
    std::optional<Finding> standing;
    std::optional<Duration> disputed_since;  // from when judgements have disagreed with `standing`
  };
  using Key = std::tuple<FindingKind, Part, std::string>;

  std::map<Key, Entry> entries_;
};

// True while all of a service's growth may still be its caches filling after a start, and no limit is near.
bool is_filling(const CellResult& cell);

}  // namespace heapsoak
