#include <fmt/core.h>

#include "analysis/gate/reference_judge.hpp"

namespace heapsoak::gate {
namespace {

// For counts that differ between processes of one build.
constexpr double unsteady_count_tolerance = 0.05;
constexpr double least_bytes_per_call = 64;
constexpr double least_live_blocks_per_call = 0.005;

}  // namespace

// Exact counts may rise only by what a few calls of set-up explain, and never by one a call.
double ReferenceJudge::tolerated_allocations(double before, double spread) const {
  if (workload_.tolerance.contains("allocations_per_call"))
    return before * tolerance_for(workload_, "allocations_per_call");
  if (spread > 0) return std::max(before * unsteady_count_tolerance, spreads_tolerated * spread);
  return std::clamp(before / 1000, 0.01, 0.5);
}

double ReferenceJudge::spread_of(double Recount::*measure) const {
  const std::map<std::string, Recount>& recounts = result_.record.run.gate->recounts;
  return recounts.contains(workload_.name) ? recounts.at(workload_.name).*measure : 0;
}

const char* ReferenceJudge::on_which_inputs() const {
  return changes_.same_inputs ? "" : ", on that run's inputs";
}

void ReferenceJudge::judge_counts() {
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
  const Change bytes = *(seen_.bytes_per_call = change_of(&CountMark::bytes));
  const double spread = spread_of(&Recount::spread);
  if (spread > 0 && !reference_.is_anchor) {
    result_.notes.push_back(fmt::format("Its counts differ between processes, so they may rise by {} a call.",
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
bool ReferenceJudge::judge_left_live(const char* measure, const std::optional<LiveChange>& change,
                                     double least, std::string (*format)(double)) {
  if (!change || !change->keeps_gaining) return false;
  const auto [before, now] = change->per_call;
  if (now - std::max(before, 0.0) <= std::max(before * tolerance_for(workload_, measure), least))
    return false;
  report(measure, std::max(before, 0.0), now, format,
         fmt::format("over calls {} to {}{}", format_count(change->from_call + 1),
                     format_count(change->to_call), on_which_inputs()));
  return true;
}

void ReferenceJudge::judge_live() {
  const std::vector<CountMark>& old_recounts = reference_.old_recounts;
  const std::vector<CountMark>& new_recounts = reference_.new_recounts;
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

}  // namespace heapsoak::gate
