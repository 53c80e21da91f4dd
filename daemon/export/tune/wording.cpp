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
  const Estimate size = figures.size();
  return {label,
          wording::name(describe(answer.tuning.candidates[figures.candidate])),
          format_bytes(size.value),
          figures.runs > 1 ? fmt::format("{} to {}", format_bytes(size.low), format_bytes(size.high)) : "-",
          figures.container_peak_bytes  ? format_bytes(figures.resident_bytes.value)
          : figures.peak_resident_bytes ? format_bytes(*figures.peak_resident_bytes)
                                        : "-",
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

std::string sizes_text(const Proof& proof) {
  return fmt::format("{} {} in place of {}", proof.own.container_peak_bytes ? "peaks at" : "holds",
                     format_bytes(proof.own.size().value), format_bytes(proof.before.size().value));
}

// It claims a change only where the interval shows one, and less time only if both times are less.
std::string time_text(const Proof& proof) {
  const Estimate& ratio = *proof.time_ratio;
  const bool is_all_less = proof.wall_ratio->high < 1 && (!proof.cpu_ratio || proof.cpu_ratio->high < 1);
  const char* kind = !proof.cpu_ratio || is_all_less         ? ""
                     : ratio.value == proof.cpu_ratio->value ? "CPU "
                                                             : "wall ";
  const double percent = std::round(100 * std::abs(ratio.value - 1));
  if (percent > 0 && (ratio.low > 1 || ratio.high < 1))
    return fmt::format("takes {:.0f}% {} {}time", percent, ratio.low > 1 ? "more" : "less", kind);
  return fmt::format("shows no sure change in {}time ({} to {})", kind, change_text(ratio.low),
                     change_text(ratio.high));
}

std::string gain_text(const Aim& aim, const Proof& proof) {
  if (!proof.time_ratio) return fmt::format("It {}. Time was not judged.", sizes_text(proof));
  return aim.lowers_size() ? fmt::format("It {}, and {}.", sizes_text(proof), time_text(proof))
                           : fmt::format("It {}, and {}.", time_text(proof), sizes_text(proof));
}

const char* limit_flag(const Aim& aim) { return aim.lowers_size() ? "--max-slowdown" : "--max-growth"; }

std::string allowed_price(const Aim& aim) {
  return fmt::format("{}% more {}",
                     format_number(100 * (aim.lowers_size() ? aim.max_slowdown : aim.max_growth)),
                     aim.lowers_size() ? "time" : "memory");
}

std::string doubt_text(const Tuning& tuning, const Proof& proof) {
  const Aim& aim = tuning.aim;
  const std::string name = describe(tuning.candidates[proof.own.candidate]);
  if (proof.ruling == Ruling::gain_not_known)
    return fmt::format(
        "Not known: {} may save {:.0f}% of its {}, but noise hides that: {}. Tune for longer, or on a quieter machine.",
        name, 100 * least_gain, name_of(aim.goal),
        change_text(aim.lowers_size() ? proof.size_ratio : *proof.time_ratio));
  return fmt::format(
      "Not known: {} {}, but noise hides whether it keeps within {}: {}. Tune for longer or on a quieter machine, or raise {}.",
      name, aim.lowers_size() ? sizes_text(proof) : time_text(proof), allowed_price(aim),
      aim.lowers_size() ? time_of(proof) : change_text(proof.size_ratio), limit_flag(aim));
}

std::string sizing_text(const Sizing& sizing) {
  const std::string limit = format_bytes(static_cast<double>(sizing.limit_bytes));
  const std::string advice = fmt::format("Request {}, and set a limit of {}",
                                         format_bytes(static_cast<double>(sizing.request_bytes)), limit);
  switch (sizing.proof) {
    case LimitProof::held:
      return fmt::format("{}: it ran under that for {}, and its highest peak was {}.", advice,
                         format_seconds(sizing.long_run->seconds), format_bytes(sizing.peak_bytes));
    case LimitProof::no_cgroup:
      return fmt::format("{}. Its highest peak was {}, but without a cgroup the limit is not proved.", advice,
                         format_bytes(sizing.peak_bytes));
    case LimitProof::failed:
      return fmt::format("No limit is given: in a longer run{} the process {}.",
                         sizing.long_run->limit_bytes ? " under " + limit : "", sizing.long_run->failure);
    case LimitProof::still_rising:
      return fmt::format(
          "No limit is given: its memory was still rising after {}, at {}. Give it a longer --duration.",
          format_seconds(sizing.long_run->seconds), format_bytes(sizing.peak_bytes));
    case LimitProof::not_run:
      break;
  }
  return "No limit was tried.";
}

std::string choice_text(const Answer& answer) {
  const Tuning& tuning = answer.tuning;
  const Aim& aim = tuning.aim;
  if (answer.recommendation)
    return fmt::format("Use {}. {}", describe(tuning.candidates[answer.recommendation->own.candidate]),
                       gain_text(aim, *answer.recommendation));
  if (answer.undecided) return doubt_text(tuning, *answer.undecided);
  if (is_settled(tuning) && tuning.candidates.size() == 1)
    return "No other allocator or setting could be tried.";
  if (is_settled(tuning))
    return fmt::format("{}no allocator or setting saves {:.0f}% of its {}{}{}.",
                       aim.goal == Goal::peak ? "Keep its allocator: " : "Change nothing: ", 100 * least_gain,
                       name_of(aim.goal),
                       aim.lowers_size() ? " and " + format_number(least_saved_bytes / mib) + " MiB" : "",
                       tuning.judges_time() ? " within " + allowed_price(aim) : "");
  if (tuning.is_interrupted) return "It was interrupted before anything was confirmed.";
  if (!aim.lowers_size() && !tuning.judges_time())
    return "Its time cannot be lowered without a measure of work.";
  return "The time was too short to tell. Give it a longer --duration.";
}

std::string evidence_text(const TradeOff& each, const Aim& aim) {
  if (!each.proof) return "rough, from " + format_count(each.runs, "trial");
  std::string runs = format_count(each.runs, "run") + " a side";
  switch (each.proof->ruling) {
    case Ruling::over_limit:
      return fmt::format("{}: past {}", runs, limit_flag(aim));
    case Ruling::cost_not_known:
      return runs + ": noise hides its cost";
    case Ruling::gain_not_known:
      return runs + ": noise hides its gain";
    case Ruling::too_few_runs:
      return runs + ": too few to tell";
    default:
      return runs;
  }
}

}  // namespace

std::string length_text(WorkUnit unit, std::int64_t length) {
  if (unit == WorkUnit::calls) return format_count(length, "call");
  if (unit == WorkUnit::load_runs) return format_count(length, "run") + " of its load";
  return unit == WorkUnit::whole_runs ? "its whole run" : format_seconds(static_cast<double>(length) / 1000);
}

std::string headline_of(const Answer& answer) {
  if (answer.outcome == Outcome::fails) return "It fails as it stands, so nothing is recommended.";
  if (answer.outcome == Outcome::leaks)
    return fmt::format("It leaks, so no {}. Mend the leak first.", answer.tuning.aim.goal == Goal::peak
                                                                       ? "limit would hold"
                                                                       : "allocator or setting helps");
  return choice_text(answer) + (answer.sizing ? " " + sizing_text(*answer.sizing) : "");
}

wording::Table trade_offs_of(const Answer& answer) {
  const Aim& aim = answer.tuning.aim;
  wording::Table rows{{"trade-off", aim.goal == Goal::peak ? "peak" : "memory", "time", "evidence"}};
  for (const TradeOff& each : answer.trade_offs) {
    if (answer.best_so_far && answer.best_so_far->candidate == each.candidate && !each.time_ratio) continue;
    if (answer.undecided && answer.undecided->own.candidate == each.candidate) continue;
    const bool has_interval = each.proof && each.runs > 1;
    rows.push_back({wording::name(describe(answer.tuning.candidates[each.candidate])),
                    has_interval ? change_text(each.proof->size_ratio) : change_text(each.size_ratio),
                    !each.time_ratio ? "not judged"
                    : has_interval   ? change_text(*each.proof->time_ratio)
                                     : change_text(*each.time_ratio),
                    evidence_text(each, aim)});
  }
  return rows.size() > 1 ? rows : wording::Table();
}

wording::Table before_and_after(const Answer& answer) {
  if (!answer.before) return {};
  const bool is_peak = answer.tuning.aim.goal == Goal::peak;
  wording::Table rows{
      {"", "allocator", is_peak ? "peak" : "resident", "95% interval", is_peak ? "resident" : "peak", "time"},
      row_of(answer, "before", *answer.before, usual_time(*answer.before))};
  const std::vector<std::pair<std::string, const Proof*>> changes = changes_in(answer);
  for (const auto& [title, proof] : changes)
    rows.push_back(row_of(answer,
                          answer.undecided                  ? "perhaps"
                          : proof == changes.front().second ? "after"
                                                            : "or",
                          proof->own, time_of(*proof)));
  if (answer.best_so_far) rows.push_back(row_of(answer, "best so far", *answer.best_so_far, "not confirmed"));
  return rows;
}

std::string method_of(const Answer& answer) {
  const Tuning& tuning = answer.tuning;
  if (tuning.trials.empty()) return "";
  std::string text = fmt::format(
      "It made {} of {}. The resident size is the mean over the later half of a run.",
      format_count(tuning.trials.size(), "trial"), format_count(tuning.candidates.size(), "candidate"));
  if (std::ranges::any_of(tuning.trials, [](const Trial& trial) { return !trial.charged.empty(); }))
    text +=
        " The peak is what a cgroup of its own was charged, with tmpfs files and the kernel's memory, and without the cache of other files. The request and the limit also leave room for its code.";
  if (!answer.recommendation) return text;
  const auto last = std::find_if(tuning.trials.rbegin(), tuning.trials.rend(), [&](const Trial& trial) {
    return trial.candidate == answer.recommendation->own.candidate && trial.stage == Stage::confirmation;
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
  if (answer.undecided) return {{"To try it all the same", &*answer.undecided}};
  if (!answer.recommendation) return {};
  std::vector<std::pair<std::string, const Proof*>> changes{{"To apply it", &*answer.recommendation}};
  if (answer.same_allocator && answer.same_allocator->own.candidate != answer.recommendation->own.candidate)
    changes.emplace_back("To keep " + answer.tuning.candidates[baseline].allocator.name,
                         &*answer.same_allocator);
  return changes;
}

}  // namespace heapsoak::tune
