#include "analysis/gate/regressions.hpp"

#include <fmt/core.h>

#include "analysis/gate/count_change.hpp"
#include "analysis/gate/load_work.hpp"
#include "analysis/gate/memory_change.hpp"
#include "base/text.hpp"

namespace heapsoak::gate {
namespace {

constexpr double usual_tolerance = 0.1;
// For counts that differ between processes of one build.
constexpr double unsteady_count_tolerance = 0.05;
constexpr double spreads_tolerated = 4;
constexpr double least_bytes_per_call = 64;
constexpr double least_live_blocks_per_call = 0.005;
// Allocators take memory in steps of megabytes.
constexpr double least_resident_excess = 4 * mib;

class ReferenceJudge {
 public:
  ReferenceJudge(CellResult& result, const Profile& now, const Reference& reference)
      : result_(result),
        workload_(result.record.workload),
        now_(now),
        reference_(reference),
        changes_(changes_between(reference.profile, now)),
        seen_{.run = reference.run, .changes = changes_.lines} {}

  BaselineComparison judge() {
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

 private:
  // `excuse` makes it a finding that fails nothing.
  void report(const char* measure, double before, double now, std::string (*format)(double),
              const std::string& evidence, const std::string& excuse = "") {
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
    std::string message = fmt::format("{} is {}, up from {} in {}, {}.", measure, show(now), show(before),
                                      reference_.run, evidence);
    if (reference_.is_anchor) message += " It has crept up over several runs.";
    if (!changes_.lines.empty()) message += fmt::format(" Since then {}.", join(changes_.lines, "; "));
    result_.findings.push_back(
        {.kind = FindingKind::regression,
         .message = message + (excuse.empty() ? "" : fmt::format(" This fails nothing, since {}.", excuse)),
         .advice = excuse.empty()
                       ? "If that is intended, `heapsoak accept` makes this run its history's baseline."
                       : "",
         .measure = measure,
         .value = now,
         .baseline_value = before,
         .baseline_run = reference_.run,
         .is_advisory = !excuse.empty()});
  }

  // Exact counts may rise only by what a few calls of set-up explain, and never by one a call.
  double tolerated_allocations(double before, double spread) const {
    if (workload_.tolerance.contains("allocations_per_call"))
      return before * tolerance_for(workload_, "allocations_per_call");
    if (spread > 0) return std::max(before * unsteady_count_tolerance, spreads_tolerated * spread);
    return std::clamp(before / 1000, 0.01, 0.5);
  }

  double spread_of(double Recount::*measure) const {
    const std::map<std::string, Recount>& recounts = result_.record.run.gate->recounts;
    return recounts.contains(workload_.name) ? recounts.at(workload_.name).*measure : 0;
  }

  const char* on_which_inputs() const { return changes_.same_inputs ? "" : ", on that run's inputs"; }

  void judge_counts() {
    const std::vector<MarkPair> all = common_marks(
        reference_.profile.counts, changes_.counts_compare ? now_.counts : reference_.new_recounts);
    if (all.empty()) return;
    const MarkPair* marks = &all.back();
    const auto per_call = [](const CountMark& mark, std::int64_t CountMark::*total) {
      return static_cast<double>(mark.*total) / static_cast<double>(mark.counted_calls);
    };
    const auto change_of = [&](std::int64_t CountMark::*total) {
      return Change{per_call(marks->first, total), per_call(marks->second, total)};
    };
    const Change count = *(seen_.allocations_per_call = change_of(&CountMark::allocations));
    const Change bytes = change_of(&CountMark::bytes);
    const double spread = spread_of(&Recount::spread);
    if (spread > 0 && !reference_.is_anchor) {
      result_.notes.push_back(
          fmt::format("Its counts differ between processes, so they may rise by {} a call.",
                      format_number(tolerated_allocations(count.before, spread))));
    }
    const std::string evidence =
        "over the first " + format_count(marks->first.calls, "call") + on_which_inputs();
    if (count.now - count.before > tolerated_allocations(count.before, spread)) {
      report("allocations_per_call", count.before, count.now, format_number, evidence);
    } else if (const double share = tolerance_for(workload_, "bytes_per_call") +
                                    spreads_tolerated * spread / std::max(count.before, 1.0);
               bytes.now - bytes.before > std::max(bytes.before * share, least_bytes_per_call)) {
      report("bytes_per_call", bytes.before, bytes.now, format_bytes, evidence);
    }
  }

  // True if it has reported it.
  bool judge_left_live(const char* measure, const std::optional<LiveChange>& change, double least,
                       std::string (*format)(double)) {
    if (!change || !change->keeps_gaining) return false;
    const auto [before, now] = change->per_call;
    if (now - std::max(before, 0.0) <= std::max(before * tolerance_for(workload_, measure), least))
      return false;
    report(measure, std::max(before, 0.0), now, format,
           fmt::format("over calls {} to {}{}", format_count(change->from_call + 1),
                       format_count(change->to_call), on_which_inputs()));
    return true;
  }

  void judge_live() {
    const auto& [old_recounts, new_recounts] = std::tie(reference_.old_recounts, reference_.new_recounts);
    const std::vector<MarkPair> marks =
        common_marks(old_recounts.empty() ? reference_.profile.counts : old_recounts,
                     new_recounts.empty() ? now_.counts : new_recounts);
    const std::optional<LiveChange> blocks = live_change(marks, &CountMark::live_blocks);
    const std::optional<LiveChange> bytes = live_change(marks, &CountMark::live_bytes);
    if (blocks) seen_.live_blocks_per_call = blocks->per_call;
    if (bytes) seen_.live_bytes_per_call = bytes->per_call;
    if (judge_left_live(
            "live_blocks_per_call", blocks,
            least_live_blocks_per_call + spreads_tolerated * spread_of(&Recount::live_blocks_spread),
            format_number) ||
        judge_left_live("live_bytes_per_call", bytes,
                        least_bytes_per_call + spreads_tolerated * spread_of(&Recount::live_bytes_spread),
                        format_bytes))
      return;
    // They stand in for a resident size that cannot be compared.
    if (!bytes || seen_.resident_bytes) return;
    const double before = *marks.back().first.live_bytes.number();
    const double now = *marks.back().second.live_bytes.number();
    if (now - before > tolerated_memory(before))
      report("live_bytes", before, now, format_bytes,
             "at call " + format_count(bytes->to_call) + on_which_inputs());
  }

  double tolerated_memory(double before) const {
    return std::max({before * tolerance_for(workload_, "resident"), least_resident_excess,
                     spreads_tolerated * reference_.nightly_wander});
  }

  bool pages_are_alike() const {
    const Machine& host = result_.record.run.machine;
    return host.huge_pages == reference_.host.huge_pages && host.cores == reference_.host.cores;
  }

  // A command is not run again, so what else could explain its rise leaves the night in doubt.
  void report_memory(const char* measure, double before, double now, const std::string& evidence,
                     std::int64_t age_ms) {
    std::string other_cause;
    if (workload_.command && !pages_are_alike()) other_cause = "that host had other cores or huge pages";
    if (workload_.command && !workload_.command->load.empty()) {
      if (const auto work = work_that_could_explain(reference_.profile, now_, age_ms, now / before,
                                                    tolerated_memory(before) / before))
        other_cause = fmt::format(
            "the load got through more work: the program made {:.2f} times as many allocations", *work);
    }
    if (other_cause.empty()) return report(measure, before, now, format_bytes, evidence);
    if (reference_.is_anchor && !result_.doubts.empty()) return;
    result_.doubts.push_back(fmt::format(
        "{} is {}, up from {} in {}, but {}. If the rise is as it should be, `heapsoak accept` this run.",
        measure, format_bytes(now), format_bytes(before), reference_.run, other_cause));
  }

  // A job that ends by itself does the same work however fast it goes, so only its peak compares.
  void judge_peak_of_job() {
    if (!reference_.profile.peak || !now_.peak) return;
    const auto [before, now] =
        *(seen_.resident_bytes = {*reference_.profile.peak.number(), *now_.peak.number()});
    if (now - before > tolerated_memory(before)) {
      report_memory("peak_resident", before, now, "over its whole life and without the harness",
                    result_.record.process.state.latest.calls);
    }
  }

  void judge_memory() {
    const std::optional<MemoryChange> change = memory_change(reference_.profile, now_);
    if (!change || (reference_.profile.has_exited && now_.has_exited)) return judge_peak_of_job();
    seen_.resident_bytes = {change->before, change->before + change->excess};
    const std::string evidence = workload_.has_calls()
                                     ? "at call " + format_count(change->calls)
                                     : "after " + format_seconds(static_cast<double>(change->calls) / 1000);
    const bool is_repeated =
        reference_.rerun && reference_.rerun->resident_excess.number() > change->excess / 2;
    const double limit = tolerated_memory(change->before);
    // What an allocator holds beyond the live bytes also follows the clock and the scheduler.
    const bool is_clear =
        change->slack_excess < change->excess / 2 || is_repeated || change->excess > 2 * limit;
    const std::string without_harness = evidence + " and without the harness";
    if (change->excess > limit && change->least_excess > limit / 2 && is_clear) {
      if (pages_are_alike() || is_repeated || workload_.command)
        return report_memory("resident", change->before, change->before + change->excess, without_harness,
                             change->calls);
      report("resident", change->before, change->before + change->excess, format_bytes, without_harness,
             "that host had other cores or huge pages, and no rerun shows it");
    } else if (std::min(change->peak_excess, change->peak_live_excess) >
               tolerated_memory(change->peak_before)) {
      report_memory("peak_resident", change->peak_before, change->peak_before + change->peak_excess,
                    without_harness, change->calls);
    }
  }

  void judge_time() {
    const double limit = 1 + tolerance_for(workload_, "time");
    if (const std::optional<Rerun>& rerun = reference_.rerun) {
      seen_.time_ratio = rerun->ratio;
      if (rerun->ratio < limit) return;
      return report(rerun->of_mean ? "mean" : "p50", rerun->old_seconds, rerun->old_seconds * rerun->ratio,
                    format_seconds,
                    fmt::format("whose build ran again beside this one: {:.2f} times as long ({:.2f} to "
                                "{:.2f}), in {} fresh processes each",
                                rerun->ratio, rerun->low, rerun->high, rerun->processes),
                    rerun->is_confirmed ? "" : "further processes could not confirm it");
    }
    const std::optional<double>& before = reference_.profile.median_seconds;
    if (reference_.not_rerun_because.empty() || !before || !now_.median_seconds || reference_.is_anchor)
      return;
    if (*now_.median_seconds < *before * limit)
      return result_.notes.push_back(
          fmt::format("Its time is not judged, since {}.", reference_.not_rerun_because));
    report("p50", *before, *now_.median_seconds, format_seconds, "as stored then",
           reference_.not_rerun_because);
  }

  CellResult& result_;
  const WorkloadPlan& workload_;
  const Profile& now_;
  const Reference& reference_;
  Changes changes_;
  BaselineComparison seen_;
};

bool was_compared(const CellResult& cell) {
  return cell.baseline &&
         (cell.baseline->allocations_per_call || cell.baseline->resident_bytes || cell.baseline->time_ratio);
}

// A clause, or nothing if the cell has been compared.
std::string why_not_compared(const CellResult& result, const Reference& latest, const Profile& now) {
  if (!latest.not_recounted_because.empty()) return latest.not_recounted_because;
  if (!latest.profile.counts.empty() && now.counts.empty()) return "its allocations are no longer counted";
  if (was_compared(result)) return "";
  return result.baseline->left_out.empty() ? "the two runs have too little in common" : "it does other work";
}

void compare_with_references(CellResult& result, const Gate& gate) {
  const CellGate* own = find_cell(gate.cells, result.record.workload.name, result.record.allocator.name);
  if (own == nullptr || own->references.empty())
    return result.notes.push_back("It is new: the baseline has no such cell.");
  const Profile now = profile_of(result.record, result.measures);
  for (const Reference& reference : own->references) {
    BaselineComparison seen = ReferenceJudge(result, now, reference).judge();
    if (!reference.is_anchor) result.baseline = std::move(seen);
  }
  const BaselineComparison& latest = *result.baseline;
  if (const std::string cause = why_not_compared(result, own->references.front(), now); !cause.empty()) {
    result.doubts.push_back(
        fmt::format("It could not be compared with its baseline, since {}. If the change is intended, "
                    "`heapsoak accept` this run.",
                    cause));
  }
  if (latest.changes.empty()) return;
  const std::string left_out =
      latest.left_out.empty() ? ""
                              : fmt::format(" So these are not compared: {}.", join(latest.left_out, ", "));
  result.notes.push_back(fmt::format("Since the baseline, {}.{}", join(latest.changes, "; "), left_out));
}

}  // namespace

double tolerance_for(const WorkloadPlan& workload, std::string_view measure) {
  const auto given = workload.tolerance.find(std::string(measure));
  return given != workload.tolerance.end() ? given->second : usual_tolerance;
}

bool is_about_counts(const Finding& finding) {
  return finding.measure.ends_with("_per_call") && !finding.before_restart;
}

void judge_against_baseline(CellResult& result) {
  const RunRecord& run = result.record.run;
  if (!run.gate) return;
  if (run.gate->has_baseline && result.state != CellState::failed) compare_with_references(result, *run.gate);
  const auto recount = run.gate->recounts.find(result.record.workload.name);
  for (Finding& finding : result.findings) {
    if (recount != run.gate->recounts.end() && is_about_counts(finding))
      finding.count_sites =
          finding.is_about_live_blocks() ? recount->second.live_sites : recount->second.sites;
  }
}

std::string doubt_about_baseline(const RunResult& result) {
  const RunRecord& run = result.record;
  if (!run.plan.checks.regression) return "";
  if (!run.gate)
    return run.state == RunState::completed ? "The comparison with the baseline did not finish." : "";
  // A shard may hold nothing but a new workload, so that is left to the merge.
  if (!run.gate->has_baseline || run.plan.shard || std::ranges::any_of(result.cells, was_compared)) return "";
  return "Nothing could be compared with the baseline. If the change is intended, `heapsoak accept` this "
         "run.";
}

}  // namespace heapsoak::gate
