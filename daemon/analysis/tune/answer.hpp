#pragma once

#include "analysis/result.hpp"
#include "analysis/tune/sizing.hpp"
#include "analysis/tune/trade_offs.hpp"

namespace heapsoak::tune {

enum class Outcome { change, change_nothing, leaks, fails, too_short, not_known };

inline constexpr std::array<std::string_view, 6> outcome_names{"change", "change_nothing", "leaks",
                                                               "fails",  "too_short",      "not_known"};
constexpr std::string_view name_of(Outcome outcome) {
  return outcome_names.at(static_cast<std::size_t>(outcome));
}

// What one workload's trials mean.
struct Answer {
  const Tuning& tuning;
  const WorkloadPlan& workload;
  Outcome outcome = Outcome::too_short;
  std::optional<Figures> before;
  std::optional<Proof> recommendation;
  std::optional<Proof> same_allocator;
  std::optional<Figures> best_so_far;  // from the search alone, if nothing could be confirmed
  std::vector<TradeOff> trade_offs;
  std::optional<Proof> undecided;  // the best that noise has kept from being recommended, if nothing is
  std::optional<Sizing> sizing;
  std::vector<std::string> notes;
};

// The leader of the latest round of the search, if it promises a gain.
std::optional<Standing> leader_of(const Tuning& tuning);

// It refers to its record and tunings, and so must not outlive them. The run is the first soak, and only a
// finding that no setting can cure fails it.
struct TuneResult {
  RunResult run;
  std::vector<Answer> answers;
};

TuneResult judge_tunings(const RunRecord& run, const Tunings& tunings);

}  // namespace heapsoak::tune
