#pragma once

#include "analysis/gate/count_change.hpp"
#include "analysis/gate/regressions.hpp"
#include "analysis/verdict/cases.hpp"

namespace heapsoak::gate {

// How many times its usual spread a figure may rise by.
inline constexpr double spreads_tolerated = 4;

// Holds a cell against one earlier run, and adds the regressions and doubts to its result.
class ReferenceJudge {
 public:
  ReferenceJudge(ClosingCase& it, const Profile& now, const Reference& reference)
      : ruling_(it),
        result_(it.result),
        workload_(it.cell.workload),
        now_(now),
        reference_(reference),
        changes_(changes_between(reference.profile, now)),
        seen_{.run = reference.run, .changes = changes_.lines} {}

  BaselineComparison judge();

 private:
  void report(const char* measure, double before, double now, std::string (*format)(double),
              const std::string& evidence, const std::string& excuse = "");
  void judge_time();

  // In count_regressions.cpp:
  double tolerated_allocations(double before, double spread) const;
  double spread_of(double Recount::*measure) const;
  const char* on_which_inputs() const;
  void judge_counts();
  bool judge_left_live(const char* measure, const std::optional<LiveChange>& change, double least,
                       std::string (*format)(double));
  void judge_live();

  // In memory_regressions.cpp:
  double tolerated_memory(double before) const;
  bool pages_are_alike() const;
  std::string how_load_could_explain(double before, double now, std::int64_t age_ms) const;
  void report_memory(const char* measure, double before, double now, const std::string& evidence,
                     std::int64_t age_ms);
  void judge_peak_of_job();
  void judge_memory();

  Ruling& ruling_;
  CellResult& result_;
  const WorkloadPlan& workload_;
  const Profile& now_;
  const Reference& reference_;
  Changes changes_;
  BaselineComparison seen_;
};

}  // namespace heapsoak::gate
