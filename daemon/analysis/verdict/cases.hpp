#pragma once

#include "analysis/result.hpp"
#include "analysis/verdict/rules.hpp"
#include "analysis/verdict/thresholds.hpp"
#include "record/explanation.hpp"
#include "record/isolation.hpp"
#include "record/tuning.hpp"

// What a rule is given. All that it says goes through a Ruling, and so leaves a decision.
namespace heapsoak {

struct Ruling {
  const CellRecord& cell;
  Judgement& judgement;
  std::string process;  // that the decisions are about
  const Rule* rule = nullptr;

  void decide(Outcome outcome, const Measurement& measurement = {});
  void pass(const Measurement& measurement = {}) { decide(Outcome::pass, measurement); }
  Finding& fail(Finding finding, const Measurement& measurement = {});
  void doubt(std::string text, const Measurement& measurement = {}, std::optional<double> more_seconds = {});
  void excuse(const Measurement& amount, std::string text = "");
  void note(std::string text, const Measurement& measurement = {});
};

inline Measurement in_counts(std::int64_t measured, std::optional<double> threshold = {}) {
  return {Unit::count, static_cast<double>(measured), threshold};
}

// Most of them, and enough for a pattern.
inline Measurement share_of_lives(std::int64_t these, std::int64_t all) {
  return in_counts(these, std::max(threshold::fewest_failed_workers, all / 2 + 1));
}

inline bool keep_failing(const WorkerExits& exits) {
  const Measurement failures = share_of_lives(exits.failures, exits.count);
  return failures.measured >= failures.threshold;
}

// A cell as it is now. These rules are cheap, and are applied whenever a result is asked for.
struct CellCase : Ruling {
  const Measures& measures;

  const ProcessState& state() const { return cell.process.state; }
  // Null for a module.
  const ProgramState* program() const { return state().program ? &*state().program : nullptr; }
};

// A cell's course over its life.
struct TrendCase : Ruling {
  TrendJudgement& trends;
};

// What a job has found in further runs of a cell.
struct LaterRuns {
  bool is_explained = false;
  const explain::Explanation* explanation = nullptr;
  const tune::Tuning* tuning = nullptr;
  const isolate::Isolation* isolation = nullptr;
};

// A cell with all that the other rules have found.
struct ClosingCase : Ruling {
  CellResult& result;
  LaterRuns later;
};

}  // namespace heapsoak
