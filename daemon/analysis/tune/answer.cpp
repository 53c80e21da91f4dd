#include "analysis/tune/answer.hpp"

#include <fmt/format.h>

#include "allocators/list.hpp"
#include "analysis/judge.hpp"
#include "analysis/tune/offers.hpp"

namespace heapsoak::tune {
namespace {

// Those of its greatest length, from the confirmation if it has got that far.
std::optional<Figures> longest_figures_of(const Tuning& tuning, std::size_t candidate) {
  std::vector<const Trial*> trials;
  for (const Trial& trial : tuning.trials) {
    if (trial.candidate != candidate || trial.stage == Stage::limit ||
        (!trial.failure.empty() && !trial.reached_limit))
      continue;
    if (!trials.empty() && (trials.back()->stage != trial.stage || trials.back()->length != trial.length))
      trials.clear();
    trials.push_back(&trial);
  }
  return figures_of(trials);
}

void note_doubts_about(const Proof& proof, Answer& answer) {
  if (proof.is_rising)
    answer.notes.push_back(
        fmt::format("The memory of {} was still rising when its runs ended. Soak it for longer.",
                    describe(answer.tuning.candidates[proof.own.candidate])));
}

void add_notes(Answer& answer) {
  const Tuning& tuning = answer.tuning;
  answer.notes = tuning.notes;
  if (answer.outcome == Outcome::leaks || answer.outcome == Outcome::fails) return;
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
  if (answer.outcome == Outcome::change_nothing && answer.before && tuning.unit != WorkUnit::whole_runs)
    answer.notes.push_back(
        fmt::format("Its longest run took {}, so what happens later was not seen.",
                    format_seconds(std::ranges::max(tuning.trials, {}, &Trial::seconds).seconds)));
  const KnownAllocator* kind = find_known_allocator(tuning.candidates[baseline].kind);
  const bool is_open_ended = tuning.unit == WorkUnit::milliseconds || tuning.unit == WorkUnit::load_runs;
  if (answer.recommendation && kind != nullptr && is_open_ended &&
      2 * answer.before->trial_seconds < kind->settling_seconds) {
    answer.notes.push_back(
        fmt::format("{} gives memory back by the clock, and runs of {} may be too short for all of that.",
                    kind->name, format_seconds(answer.before->trial_seconds)));
  }
}

std::optional<Proof> best_undecided(const std::vector<TradeOff>& trade_offs) {
  for (const Ruling ruling : {Ruling::cost_not_known, Ruling::gain_not_known}) {
    for (const TradeOff& each : trade_offs) {
      if (each.proof && each.proof->ruling == ruling) return each.proof;
    }
  }
  return std::nullopt;
}

void weigh_trials(Answer& answer) {
  const Tuning& tuning = answer.tuning;
  answer.recommendation = best_proof(tuning, Among::all);
  answer.same_allocator = best_proof(tuning, Among::same_allocator);
  std::vector<std::size_t> shown;
  for (const std::optional<Proof>& proof : {answer.recommendation, answer.same_allocator}) {
    if (proof) shown.push_back(proof->own.candidate);
  }
  answer.trade_offs = best_trade_offs(tuning, shown);
  if (!answer.recommendation && !tuning.is_interrupted) answer.undecided = best_undecided(answer.trade_offs);
  if (const std::optional<Proof>& proof = answer.recommendation ? answer.recommendation : answer.undecided) {
    answer.outcome = answer.recommendation ? Outcome::change : Outcome::not_known;
    answer.before = proof->before;
  } else if (is_settled(tuning)) {
    // Where no candidate can run, nothing has been shown.
    answer.outcome = tuning.trials.empty() ? Outcome::not_known : Outcome::change_nothing;
  } else if (const std::optional<Standing> leader = leader_of(tuning)) {
    answer.best_so_far = longest_figures_of(tuning, leader->candidate);
  }
  answer.sizing = sizing_of(tuning);
  const bool has_answer = answer.outcome == Outcome::change || answer.outcome == Outcome::change_nothing;
  if (has_answer && answer.sizing && !answer.sizing->can_be_given())
    answer.outcome = answer.sizing->proof == LimitProof::not_run ? Outcome::too_short : Outcome::not_known;
}

Answer answer_for(const Tuning& tuning, const CellResult& cell) {
  Answer answer{
      .tuning = tuning, .workload = cell.record.workload, .before = longest_figures_of(tuning, baseline)};
  if (cell.verdict == Verdict::fail) {
    const bool has_failed = std::ranges::any_of(
        cell.findings, [](const Finding& each) { return !each.allowed && !is_leak(each); });
    answer.outcome = has_failed ? Outcome::fails : Outcome::leaks;
  } else {
    weigh_trials(answer);
  }
  add_notes(answer);
  return answer;
}

}  // namespace

std::optional<Standing> leader_of(const Tuning& tuning) {
  for (int round = last_round_of_search(tuning, baseline); round >= 0; --round) {
    const std::vector<Standing> standings = standings_in(tuning, round);
    const auto leader = std::ranges::find_if(
        standings, [](const Standing& each) { return each.strain <= 1 && each.promises(least_gain); });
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
    for (Finding& finding : cell->findings) finding.allowed = !blocks_tuning(finding, tuning.aim.goal);
    const bool is_blocked = !std::ranges::all_of(cell->findings, &Finding::allowed);
    // A tuning claims nothing of trends, but is worth nothing on a program that did no work.
    std::erase_if(cell->doubts,
                  [](const Doubt& each) { return each.claim != Claim::worked && each.claim != Claim::seen; });
    cell->notes.clear();
    cell->next_steps.clear();
    cell->verdict = is_blocked ? Verdict::fail : Verdict::pass;
    const Outcome outcome = result.answers.emplace_back(answer_for(tuning, *cell)).outcome;
    if (outcome == Outcome::not_known) {
      cell->doubts.push_back({Claim::worked, "No answer could be proved, and none ruled out."});
    } else if (outcome == Outcome::too_short) {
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
