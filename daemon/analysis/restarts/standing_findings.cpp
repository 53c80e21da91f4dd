#include "analysis/restarts/standing_findings.hpp"

#include <fmt/core.h>

#include "analysis/restarts/earlier_processes.hpp"

namespace heapsoak {

struct LiveCase : TrendCase {
  StandingFindings& standing;
  Duration age;
};

namespace {

bool meets_limit_within(const Finding& finding, Duration time) {
  return finding.seconds_to_limit && *finding.seconds_to_limit <= to_seconds(time);
}

}  // namespace

void rules::lasting(LiveCase& it) {
  TrendJudgement& trends = it.trends;
  const bool is_starting = !it.cell.workload.has_calls() && it.age < threshold::start_up;
  std::map<StandingFindings::Key, Finding> seen;
  for (Finding& finding : std::exchange(trends.findings, {})) {
    if (is_starting && !meets_limit_within(finding, threshold::limit_during_start_up)) {
      it.doubt("It is growing, but has only just started.",
               {Unit::seconds, to_seconds(it.age), to_seconds(threshold::start_up)});
      continue;
    }
    // The largest process may change, and names a finding about the whole.
    const bool is_of_one_program =
        std::ranges::count(trends.decisions, finding.process, &Decision::process) > 0;
    const StandingFindings::Key key{finding.kind, finding.part, is_of_one_program ? finding.process : ""};
    it.standing.entries_.try_emplace(key);
    seen.emplace(key, std::move(finding));
  }
  if (trends.memory == Trend::rising) trends.memory = Trend::inconclusive;
  if (trends.time == Trend::rising) trends.time = Trend::inconclusive;
  for (auto& [key, entry] : it.standing.entries_) {
    const std::optional<Finding> now = seen.contains(key) ? std::optional(seen.at(key)) : std::nullopt;
    const bool agrees = now.has_value() == entry.standing.has_value();
    if (!agrees) entry.disputed_since = entry.disputed_since.value_or(it.age);
    const Duration since = entry.disputed_since.value_or(it.age);
    const Duration wait =
        std::max(threshold::shortest_lasting, std::min(since / 2, it.cell.run.plan->window / 8));
    const Measurement lasted{Unit::seconds, to_seconds(it.age - since), to_seconds(wait)};
    // One that is now another program's is no new finding.
    const bool has_moved =
        now && std::ranges::any_of(it.cell.process.state.standing, [&](const Finding& each) {
          return each.kind == now->kind && each.part == now->part;
        });
    if (agrees || has_moved || lasted.measured >= lasted.threshold ||
        (!now && entry.standing->is_about_rising_memory()))
      entry = {.standing = now};
    if (entry.standing) {
      if (!now) it.decide(Outcome::fail, lasted);
      trends.findings.push_back(*entry.standing);
      if (entry.standing->is_about_rising_memory()) trends.memory = Trend::rising;
      if (entry.standing->kind == FindingKind::slowdown) trends.time = Trend::rising;
    } else if (now && now->kind != FindingKind::retention && !now->is_advisory) {
      it.doubt(fmt::format("There are signs of {}, which have yet to last.", name_of(now->kind)), lasted);
    }
  }
}

TrendJudgement StandingFindings::settle(const CellRecord& cell, TrendJudgement fresh, Duration age) {
  LiveCase live{{{cell, fresh}, fresh}, *this, age};
  apply_rules(live);
  return fresh;
}

bool is_filling(const CellResult& cell) {
  const CellRecord& record = cell.record;
  const bool has_no_end = record.run.plan->serving || (!record.run.plan->duration && !record.run.plan->calls);
  if (!has_no_end || record.workload.has_calls()) return false;
  const std::optional<ProgramState>& program = record.process.state.program;
  const Duration age =
      age_of(record).value_or(Duration{}) + std::chrono::milliseconds(program ? program->earlier_age_ms : 0);
  const auto cannot_wait = [&](const Finding& each) {
    return meets_limit_within(each, threshold::limit_while_filling) ||
           (each.before_restart && each.kind == FindingKind::memory_limit);
  };
  const auto had_outlasted_it = [](const CarriedFinding& each) {
    return each.finding.kind <= FindingKind::growth && each.age >= threshold::filling_time;
  };
  return age < threshold::filling_time && std::ranges::none_of(cell.findings, cannot_wait) &&
         std::ranges::none_of(record.process.state.past.findings, had_outlasted_it);
}

}  // namespace heapsoak
