#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

// Keeps a running cell's trend findings from flapping as it is judged again and again.
//
// A finding is raised once every judgement has shown it while the process grew half as old again, and
// cleared once none has for as long. Either wait is at most an eighth of the window.
class StandingFindings {
 public:
  // Gives `fresh` with the findings that stand. `age` is the process's, and never goes back.
  TrendJudgement settle(TrendJudgement fresh, Duration age, Duration window);

 private:
  struct Entry {
    std::optional<Finding> standing;
    std::optional<Duration> disputed_since;  // from when judgements have disagreed with `standing`
  };

  std::map<FindingKind, Entry> entries_;
};

}  // namespace heapsoak
