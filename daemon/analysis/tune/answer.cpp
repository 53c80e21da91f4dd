#include "analysis/tune/answer.hpp"

#include <fmt/format.h>

#include "allocators/list.hpp"
#include "analysis/judge.hpp"
#include "analysis/tune/offers.hpp"

namespace heapsoak::tune {
namespace {

int last_round_of_search(const Tuning& tuning, std::size_t candidate) {
  int round = 0;
  for (const Trial& trial : tuning.trials) {
    if (trial.candidate == candidate && trial.stage != Stage::confirmation) round = trial.round;
  }
  return round;
}

// Those of its greatest length, from the confirmation if it has got that far.
std::optional<Figures> longest_figures_of(const Tuning& tuning, std::size_t candidate) {
  std::vector<const Trial*> trials;
  for (const Trial& trial : tuning.trials) {
    if (trial.candidate != candidate || (!trial.failure.empty() && !trial.reached_limit)) continue;
    if (!trials.empty() && (trials.back()->stage != trial.stage || trials.back()->length != trial.length))
      trials.clear();
    trials.push_back(&trial);
  }
  return figures_of(trials);
}

std::string percent_change(double ratio) {
  return fmt::format("{:.0f}% {}", 100 * std::abs(ratio - 1), ratio > 1 ? "more" : "less");
}

// Why the user does not get a candidate that looks better than what they do get.
void note_best_past_limit(Answer& answer) {
  const Tuning& tuning = answer.tuning;
  const bool is_for_memory = tuning.aim.goal == Goal::memory;
  const std::optional<Proof>& chosen = answer.recommendation;
  const double reached = !chosen ? 1 : is_for_memory ? chosen->memory_ratio.value : chosen->time_ratio->value;
  for (const Standing& each : standings_in(tuning, 0)) {
    const std::optional<Proof> proof = proof_of(tuning, each.candidate);
    const std::optional<Estimate> proven = !proof          ? std::nullopt
                                           : is_for_memory ? proof->memory_ratio
                                                           : proof->time_ratio;
    const double ratio = proven ? proven->value : each.goal_ratio;
    // A short trial's figure needs a margin.
    if (ratio > reached * (1 - (proven ? 1 : 2) * least_gain)) continue;
    double price = each.strain * (1 + (is_for_memory ? tuning.aim.max_slowdown : tuning.aim.max_growth));
    if (proof && proof->ruling == Ruling::over_limit) {
      price = is_for_memory ? proof->time_ratio->value : proof->memory_ratio.value;
    } else if (proof || each.strain <= 1) {
      continue;
    }
    answer.notes.push_back(fmt::format("{} took about {} {}, but {} {}. A higher {} would allow it.",
                                       describe(tuning.candidates[each.candidate]), percent_change(ratio),
                                       is_for_memory ? "memory" : "time", percent_change(price),
                                       is_for_memory ? "time" : "memory",
                                       is_for_memory ? "--max-slowdown" : "--max-growth"));
    return;
  }
}

void note_doubts_about(const Proof& proof, Answer& answer) {
  const Tuning& tuning = answer.tuning;
  const std::string name = describe(tuning.candidates[proof.own.candidate]);
  if (proof.is_rising)
    answer.notes.push_back(
        fmt::format("The memory of {} was still rising when its runs ended. Soak it for longer.", name));
  if (tuning.aim.goal == Goal::memory && proof.time_ratio &&
      proof.time_ratio->high > 1 + tuning.aim.max_slowdown) {
    answer.notes.push_back(
        fmt::format("The noise could hide that {} takes up to {} time. A longer or quieter run narrows that.",
                    name, percent_change(proof.time_ratio->high)));
  }
}

void add_notes(Answer& answer) {
  const Tuning& tuning = answer.tuning;
  answer.notes = tuning.notes;
  if (answer.outcome == Outcome::leaks || answer.outcome == Outcome::fails) return;
  note_best_past_limit(answer);
  if (answer.recommendation) note_doubts_about(*answer.recommendation, answer);
  if (answer.same_allocator && answer.same_allocator->own.candidate != answer.recommendation->own.candidate)
    note_doubts_about(*answer.same_allocator, answer);
  if (answer.recommendation && !tuning.is_screened)
    answer.notes.emplace_back(
        "There was no time to try every setting, so a longer --duration may find a better one.");
  if (std::ranges::any_of(tuning.trials, [](const Trial& trial) {
        return trial.candidate == baseline && trial.reached_limit;
      }))
    answer.notes.emplace_back(
        "As it stands it reaches the memory limit, so its size is at least that, and those runs have no time to compare with.");
  const KnownAllocator* kind = find_known_allocator(tuning.candidates[baseline].kind);
  const bool is_open_ended = tuning.unit == WorkUnit::milliseconds || tuning.unit == WorkUnit::load_runs;
  if (answer.recommendation && kind != nullptr && is_open_ended &&
      2 * answer.before->trial_seconds < kind->settling_seconds) {
    answer.notes.push_back(
        fmt::format("{} gives memory back by the clock, and runs of {} may be too short for all of that.",
                    kind->name, format_seconds(answer.before->trial_seconds)));
  }
}

bool is_settled(const Tuning& tuning) {
  const bool can_reach_goal = tuning.aim.goal == Goal::memory || tuning.judges_time();
  if (tuning.is_interrupted || !tuning.is_screened || !can_reach_goal) return false;
  // A leader that was given up for a simpler one has no proof, so any ruling will do.
  bool has_ruling = false;
  for (std::size_t candidate = baseline + 1; candidate < tuning.candidates.size(); ++candidate) {
    const std::optional<Proof> proof = proof_of(tuning, candidate);
    if (proof && proof->ruling == Ruling::too_few_runs && !has_ruling) return false;
    has_ruling = has_ruling || proof;
  }
  return has_ruling || !leader_of(tuning);
}

Answer answer_for(const Tuning& tuning, const CellResult& cell) {
  Answer answer{.tuning = tuning,
                .workload = cell.record.workload,
                .recommendation = best_proof(tuning, Among::all),
                .same_allocator = best_proof(tuning, Among::same_allocator)};
  answer.before =
      answer.recommendation ? answer.recommendation->before : longest_figures_of(tuning, baseline);
  if (cell.verdict == Verdict::fail) {
    const bool has_failed = std::ranges::any_of(
        cell.findings, [](const Finding& each) { return !each.allowed && !is_leak(each); });
    answer.outcome = has_failed ? Outcome::fails : Outcome::leaks;
    answer.recommendation = answer.same_allocator = std::nullopt;
  } else if (answer.recommendation) {
    answer.outcome = Outcome::change;
  } else if (is_settled(tuning)) {
    answer.outcome = Outcome::change_nothing;
  } else if (const std::optional<Standing> leader = leader_of(tuning)) {
    answer.best_so_far = longest_figures_of(tuning, leader->candidate);
  }
  add_notes(answer);
  return answer;
}

}  // namespace

std::optional<Standing> leader_of(const Tuning& tuning) {
  for (int round = last_round_of_search(tuning, baseline); round >= 0; --round) {
    const std::vector<Standing> standings = standings_in(tuning, round);
    const auto leader = std::ranges::find_if(standings, [](const Standing& each) {
      return each.strain <= 1 && each.goal_ratio <= 1 - least_gain;
    });
    if (!standings.empty()) return leader != standings.end() ? std::optional(*leader) : std::nullopt;
  }
  return std::nullopt;
}

TuneResult judge_tunings(const RunRecord& run, const Tunings& tunings) {
  const auto later_runs_of = [&](const CellRecord& cell) {
    const auto own = std::ranges::find(tunings, cell.workload.name, &Tuning::workload);
    return LaterRuns{.tuning = own != tunings.end() ? &*own : nullptr};
  };
  TuneResult result{judge_run(run, later_runs_of), {}};
  result.run.verdict = Verdict::pass;
  for (const Tuning& tuning : tunings) {
    const auto cell = std::ranges::find(result.run.cells, tuning.workload,
                                        [](const CellResult& each) { return each.record.workload.name; });
    if (cell == result.run.cells.end()) continue;
    for (Finding& finding : cell->findings) finding.allowed = !blocks_tuning(finding);
    const bool is_blocked = !std::ranges::all_of(cell->findings, &Finding::allowed);
    // A tuning claims nothing of trends, but is worth nothing on a program that did no work.
    std::erase_if(cell->doubts,
                  [](const Doubt& each) { return each.claim != Claim::worked && each.claim != Claim::seen; });
    cell->notes.clear();
    cell->next_steps.clear();
    cell->verdict = is_blocked ? Verdict::fail : Verdict::pass;
    if (result.answers.emplace_back(answer_for(tuning, *cell)).outcome == Outcome::too_short) {
      cell->doubts.push_back({Claim::worked, tuning.is_interrupted
                                                 ? "It was interrupted before anything was confirmed."
                                                 : "The time was too short to tell."});
    } else if (tuning.is_interrupted) {
      cell->doubts.push_back({Claim::worked, "It was interrupted."});
    }
    if (!is_blocked && !cell->doubts.empty()) cell->verdict = Verdict::inconclusive;
    if (cell->verdict != Verdict::pass && result.run.verdict != Verdict::fail)
      result.run.verdict = cell->verdict;
  }
  return result;
}

}  // namespace heapsoak::tune
