#include "export/tune/wording.hpp"

#include <fmt/format.h>

#include "analysis/tune/offers.hpp"
#include "base/text.hpp"

namespace heapsoak::tune {
namespace {

std::string change_text(double ratio) { return fmt::format("{:+.0f}%", std::round(100 * (ratio - 1)) + 0.0); }

std::string change_text(const Estimate& ratio) {
  return fmt::format("{} ({} to {})", change_text(ratio.value), change_text(ratio.low),
                     change_text(ratio.high));
}

std::vector<std::string> row_of(const Answer& answer, const char* label, const Figures& figures,
                                const std::string& time) {
  const Estimate& size = figures.resident_bytes;
  return {label,
          wording::name(describe(answer.tuning.candidates[figures.candidate])),
          format_bytes(size.value),
          figures.runs > 1 ? fmt::format("{} to {}", format_bytes(size.low), format_bytes(size.high)) : "-",
          figures.peak_resident_bytes ? format_bytes(*figures.peak_resident_bytes) : "-",
          time};
}

std::string time_of(const Proof& proof) {
  if (!proof.wall_ratio) return "not judged";
  if (!proof.cpu_ratio) return change_text(*proof.wall_ratio);
  return fmt::format("CPU {}, wall {}", change_text(*proof.cpu_ratio), change_text(*proof.wall_ratio));
}

std::string usual_time(const Figures& before) {
  if (!before.wall_seconds) return "not judged";
  if (!before.cpu_seconds) return format_seconds(before.wall_seconds->value);
  return fmt::format("CPU {}, wall {}", format_seconds(before.cpu_seconds->value),
                     format_seconds(before.wall_seconds->value));
}

std::string gain_text(const Answer& answer) {
  const Proof& proof = *answer.recommendation;
  const std::string sizes = fmt::format("{} in place of {}", format_bytes(proof.own.resident_bytes.value),
                                        format_bytes(proof.before.resident_bytes.value));
  if (answer.tuning.aim.goal == Goal::time)
    return fmt::format("It takes {:.0f}% less time, and holds {}.", 100 * (1 - proof.time_ratio->value),
                       sizes);
  if (!proof.time_ratio) return fmt::format("It holds {}. Time was not judged.", sizes);
  const double ratio = proof.time_ratio->value;
  return fmt::format("It holds {}, and takes {:.0f}% {} time.", sizes, 100 * std::abs(ratio - 1),
                     ratio > 1 ? "more" : "less");
}

}  // namespace

std::string length_text(WorkUnit unit, std::int64_t length) {
  if (unit == WorkUnit::calls) return format_count(length, "call");
  if (unit == WorkUnit::load_runs) return format_count(length, "run") + " of its load";
  return unit == WorkUnit::whole_runs ? "its whole run" : format_seconds(static_cast<double>(length) / 1000);
}

std::string headline_of(const Answer& answer) {
  const Tuning& tuning = answer.tuning;
  switch (answer.outcome) {
    case Outcome::change:
      return fmt::format("Use {}. {}", describe(tuning.candidates[answer.recommendation->own.candidate]),
                         gain_text(answer));
    case Outcome::change_nothing:
      return fmt::format(
          "Change nothing: no allocator or setting surely saves {:.0f}% of its {}{}.", 100 * least_gain,
          name_of(tuning.aim.goal),
          tuning.aim.goal == Goal::time
              ? fmt::format(" within {}% more memory", format_number(100 * tuning.aim.max_growth))
          : tuning.judges_time()
              ? fmt::format(" within {}% more time", format_number(100 * tuning.aim.max_slowdown))
              : "");
    case Outcome::leaks:
      return "It leaks, so no allocator or setting helps. Mend the leak first.";
    case Outcome::fails:
      return "It fails as it stands, so nothing is recommended.";
    case Outcome::too_short:
      break;
  }
  if (tuning.is_interrupted) return "It was interrupted before anything was confirmed.";
  if (tuning.aim.goal == Goal::time && !tuning.judges_time())
    return "Its time cannot be lowered without a measure of work.";
  return "The time was too short to tell. Give it a longer --duration.";
}

wording::Table before_and_after(const Answer& answer) {
  if (!answer.before) return {};
  wording::Table rows{{"", "allocator", "resident", "95% interval", "peak", "time"},
                      row_of(answer, "before", *answer.before, usual_time(*answer.before))};
  const std::vector<std::pair<std::string, const Proof*>> changes = changes_in(answer);
  for (const auto& [title, proof] : changes)
    rows.push_back(
        row_of(answer, proof == changes.front().second ? "after" : "or", proof->own, time_of(*proof)));
  if (answer.best_so_far) rows.push_back(row_of(answer, "best so far", *answer.best_so_far, "not confirmed"));
  return rows;
}

std::string method_of(const Answer& answer) {
  const Tuning& tuning = answer.tuning;
  if (tuning.trials.empty()) return "";
  std::string text = fmt::format(
      "It made {} of {}. The resident size is the mean over the later half of a run.",
      format_count(tuning.trials.size(), "trial"), format_count(tuning.candidates.size(), "candidate"));
  if (!answer.recommendation) return text;
  const auto last = std::find_if(tuning.trials.rbegin(), tuning.trials.rend(), [&](const Trial& trial) {
    return trial.candidate == answer.recommendation->own.candidate;
  });
  return text +
         fmt::format(
             " The figures are from {} fresh runs a side, in turns, each for {}, which took no part in the search.",
             answer.recommendation->own.runs, length_text(tuning.unit, last->length));
}

std::vector<std::string> remarks_on(const Answer& answer) {
  constexpr std::size_t most_listed = 3;
  const Tuning& tuning = answer.tuning;
  std::vector<std::string> remarks;
  std::size_t dropped = 0;
  for (std::size_t candidate = baseline + 1; candidate < tuning.candidates.size(); ++candidate) {
    const Trial* failed = failed_trial_of(tuning, candidate);
    if (failed != nullptr && ++dropped <= most_listed)
      remarks.push_back(fmt::format("Dropped {}: the process {}.", describe(tuning.candidates[candidate]),
                                    failed->failure));
  }
  if (dropped > most_listed)
    remarks.push_back(fmt::format("Dropped {} more, which the page lists.", dropped - most_listed));
  if (answer.recommendation && !answer.same_allocator)
    remarks.push_back(fmt::format("No setting of {} itself was confirmed to help within the limit.",
                                  tuning.candidates[baseline].allocator.name));
  remarks.insert(remarks.end(), answer.notes.begin(), answer.notes.end());
  return remarks;
}

std::vector<std::pair<std::string, const Proof*>> changes_in(const Answer& answer) {
  if (!answer.recommendation) return {};
  std::vector<std::pair<std::string, const Proof*>> changes{{"To apply it", &*answer.recommendation}};
  if (answer.same_allocator && answer.same_allocator->own.candidate != answer.recommendation->own.candidate)
    changes.emplace_back("To keep " + answer.tuning.candidates[baseline].allocator.name,
                         &*answer.same_allocator);
  return changes;
}

}  // namespace heapsoak::tune
