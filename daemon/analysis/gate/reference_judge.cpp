#include "analysis/gate/reference_judge.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace heapsoak::gate {

BaselineComparison ReferenceJudge::judge() {
  const bool has_counts = changes_.counts_compare || !reference_.new_recounts.empty();
  if (has_counts) judge_counts();
  if (changes_.memory_compares) judge_memory();
  if (has_counts) judge_live();
  if (changes_.time_compares) judge_time();
  if (!has_counts) seen_.left_out.emplace_back("counts");
  if (!changes_.memory_compares) seen_.left_out.emplace_back("memory");
  if (!changes_.time_compares) seen_.left_out.emplace_back("time");
  return seen_;
}

// `excuse` makes it a finding that fails nothing.
void ReferenceJudge::report(const char* measure, double before, double now, std::string (*format)(double),
                            const std::string& evidence, const std::string& excuse) {
  const auto same = std::ranges::find_if(result_.findings, [&](const Finding& each) {
    return each.kind == FindingKind::regression && each.measure == measure;
  });
  if (same != result_.findings.end()) {
    if (!same->is_advisory || !excuse.empty()) return;
    result_.findings.erase(same);
  }
  const auto show = [&](double value) {
    return format(before) != format(now) ? format(value) : fmt::format("{:.10g}", value);
  };
  // The report's own "resident" and "peak" include heapsoak's share, and so have other values.
  const std::string_view name = measure;
  const std::string_view subject = name == "resident"        ? "Its own memory"
                                   : name == "peak_resident" ? "The peak of its own memory"
                                                             : name;
  std::string message = fmt::format("{} is {}, up from {} in {}, {}.", subject, show(now), show(before),
                                    reference_.run, evidence);
  if (reference_.is_anchor) message += " It has crept up over several runs.";
  if (!changes_.lines.empty()) message += fmt::format(" Since then {}.", join(changes_.lines, "; "));
  if (const auto range = commits_since_baseline(result_.record, {.baseline_run = reference_.run}))
    message += fmt::format(" The commits between them are {}.", range->text());
  ruling_.fail(
      {.kind = FindingKind::regression,
       .message = message + (excuse.empty() ? "" : fmt::format(" This fails nothing, since {}.", excuse)),
       .advice = excuse.empty()
                     ? "If that is intended, `heapsoak accept` makes this run its history's baseline."
                     : "",
       .measure = measure,
       .value = now,
       .baseline_value = before,
       .baseline_run = reference_.run,
       .is_advisory = !excuse.empty()},
      {Unit::ratio, before > 0 ? std::optional(now / before) : std::nullopt});
}

void ReferenceJudge::judge_time() {
  const double limit = 1 + tolerance_for(workload_, "time");
  if (const std::optional<Rerun>& rerun = reference_.rerun) {
    seen_.time_ratio = rerun->ratio;
    if (rerun->ratio < limit) return;
    return report(
        rerun->of_mean ? "mean" : "p50", rerun->old_seconds, rerun->old_seconds * rerun->ratio,
        format_seconds,
        fmt::format(
            "whose build ran again beside this one: {:.2f} times as long ({:.2f} to {:.2f}), in {} fresh processes each",
            rerun->ratio, rerun->low, rerun->high, rerun->processes),
        rerun->is_confirmed ? "" : "further processes could not confirm it");
  }
  if (reference_.rerun_has_failed) {
    ruling_.doubt(
        fmt::format("Its time could not be compared with that of {}, since {}. "
                    "If that cannot be mended, `heapsoak accept` this run.",
                    reference_.run, reference_.not_rerun_because));
  }
  const std::optional<double>& before = reference_.profile.median_seconds;
  if (reference_.not_rerun_because.empty() || !before || !now_.median_seconds || reference_.is_anchor) return;
  if (*now_.median_seconds >= *before * limit)
    return report("p50", *before, *now_.median_seconds, format_seconds, "as stored then",
                  reference_.not_rerun_because);
  if (!reference_.rerun_has_failed)
    ruling_.note(fmt::format("Its time is not judged, since {}.", reference_.not_rerun_because));
}

}  // namespace heapsoak::gate
