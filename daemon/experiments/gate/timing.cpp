#include "analysis/compare/statistics.hpp"
#include "analysis/gate/regressions.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/median.hpp"
#include "experiments/compare/heats.hpp"
#include "experiments/gate/reruns.hpp"
#include "experiments/gate/revived_build.hpp"

namespace heapsoak::gate {
namespace {

using namespace std::chrono_literals;
using compare::Average;

constexpr double share_of_soak_for_first_looks = 0.1;
constexpr Duration longest_first_look = 20s;
// Enough for ten processes of each build, from which the odd spoilt one is trimmed.
constexpr Duration shortest_second_look = 2s;
constexpr int most_second_looks = 3;
constexpr double false_alarms_a_night = 0.01;
// Of the tolerance: from here a slowdown is worth a second look, and this much of it must be certain.
constexpr double suspicious_share = 0.7;
constexpr double certain_share = 0.25;

// The two builds of one cell, in fresh processes that take turns.
class OldAgainstNew {
 public:
  OldAgainstNew(RerunContext& context, const CellResult& cell, const Profile& now, const Reference& reference,
                bool same_inputs)
      : context_(context),
        cell_(cell),
        plan_(*cell.record.run.plan),
        prepared_(context.runner.prepared(cell.record.workload)),
        old_(context.runner, prepared_.workload(), reference.profile, reference.run),
        new_(context.runner, prepared_.workload(), now, context.runner.folder()),
        old_inputs_(same_inputs ? Descriptor()
                                : pack_kept_inputs(prepared_.workload(), reference.profile, reference.run,
                                                   plan_.seed)),
        inputs_(same_inputs ? prepared_.inputs() : old_inputs_.get()),
        seconds_per_call_(std::max(*now.seconds_per_call, reference.profile.seconds_per_call.value_or(0))),
        tolerance_(tolerance_for(cell.record.workload, "time")) {}

  // The first look only raises a suspicion. Processes that have had no part in that must confirm it.
  Rerun settle() {
    const Duration first_look =
        std::min(longest_first_look,
                 from_seconds(to_seconds(cell_.record.run.elapsed) * share_of_soak_for_first_looks /
                              static_cast<double>(plan_.cell_count())));
    const std::int64_t calls = cell_.record.process.state.latest.calls();
    // A soak of a few calls is not followed by a rerun that takes far longer.
    const bool is_brief = static_cast<double>(calls) * seconds_per_call_ < 0.1;
    run(is_brief ? compare::Allowance{.calls = calls}
                 : compare::Allowance{.time = std::max<Duration>(first_look, 1ms)});
    const Rerun by_median = measure(Average::median);
    const Rerun by_mean = measure(Average::mean);
    // A mean also sees a few calls that have become slow, but a busy machine moves it far more. Of a trace's
    // calls only the sum means something.
    const bool makes_laps = cell_.record.workload.makes_laps();
    const bool of_mean = makes_laps || !is_suspicious(by_median);
    if (of_mean && (!is_suspicious(by_mean) || by_mean.low <= 1)) return makes_laps ? by_mean : by_median;
    log::info(fmt::format("{} on {} looks {:.2f} times as slow as its baseline; confirming that",
                          cell_.record.workload.name, cell_.record.allocator.name,
                          (of_mean ? by_mean : by_median).ratio));
    old_heats_.clear();
    new_heats_.clear();
    return confirm(of_mean ? Average::mean : Average::median, std::max(first_look, shortest_second_look));
  }

 private:
  bool is_suspicious(const Rerun& rerun) const { return rerun.ratio > 1 + suspicious_share * tolerance_; }

  Rerun confirm(Average average, Duration each_look) {
    // Shared among the cells of all shards and the looks, so that more cells bring no more alarms.
    const auto cells = static_cast<double>(plan_.cell_count() * (plan_.shard ? plan_.shard->count : 1));
    const double confidence = 1 - false_alarms_a_night / (cells * most_second_looks);
    for (int look = 1;; ++look) {
      run({.time = each_look});
      Rerun rerun = measure(average);
      const std::vector<double> ratios = compare::ratios_of(new_heats_, old_heats_, average);
      rerun.is_confirmed = paired::compare(ratios, {1 + tolerance_, 1 + certain_share * tolerance_,
                                                    confidence}) == paired::Answer::different;
      if (rerun.is_confirmed || !is_suspicious(rerun) || look == most_second_looks ||
          paired::compare(ratios, {.bar = 1 + tolerance_, .confidence = 0.95}) == paired::Answer::same)
        return rerun;
    }
  }

  void run(const compare::Allowance& allowance) {
    const WorkloadPlan& workload = cell_.record.workload;
    const double affordable = to_seconds(allowance.time.value_or(Duration{})) / 40 / seconds_per_call_;
    const compare::SpeedEstimate estimate{
        .seconds_per_call = seconds_per_call_,
        .start_seconds = handler_of(workload)->usual_start_seconds(),
        .warm_up_calls = std::min(cell_.measures.warm_up_calls, static_cast<std::int64_t>(affordable)),
        .threads = workload.threads,
        .inputs = std::max(workload.traits.calls_per_lap, static_cast<std::int64_t>(workload.input_count)),
        .makes_laps = workload.makes_laps()};
    const std::array<compare::Entrant, 2> entrants{
        {{old_.launch(Role::timed, inputs_), estimate, context_.log, old_heats_},
         {new_.launch(Role::timed, inputs_), estimate, context_.log, new_heats_}}};
    compare::run_heats(context_.runner, entrants, allowance, plan_.seed + old_heats_.size(), [] {});
    for (const auto& [heats, name] : {std::pair{&old_heats_, "old"}, {&new_heats_, "new"}}) {
      const ProcessState& last = heats->back().last;
      if (heats->back().died()) fail("in the rerun the {} build's process {}", name, last.end->cause);
      if (last.latest.failed_calls > 0) fail("calls of the {} build failed in the rerun", name);
    }
  }

  static std::optional<double> resident_of(const compare::Heats& heats) {
    std::vector<double> sizes;
    for (const compare::HeatProcess& each : heats)
      sizes.push_back(each.last.latest.resident_bytes.number().value_or(0));
    return median_of(sizes);
  }

  Rerun measure(Average average) const {
    const std::optional<paired::Estimate> ratio =
        paired::estimate(compare::ratios_of(new_heats_, old_heats_, average));
    const std::optional<paired::Estimate> before = compare::time_of(old_heats_, average);
    if (!ratio || !before) fail("the rerun could time no call");
    return {
        .ratio = ratio->value,
        .low = ratio->low,
        .high = ratio->high,
        .of_mean = average == Average::mean,
        .processes = std::ssize(new_heats_),
        .old_seconds = before->value * context_.runner.launcher().clock.seconds_per_tick,
        .resident_excess = static_cast<std::int64_t>(*resident_of(new_heats_) - *resident_of(old_heats_))};
  }

  RerunContext& context_;
  const CellResult& cell_;
  const Plan& plan_;
  const PreparedWorkload& prepared_;
  RevivedBuild old_;
  RevivedBuild new_;
  Descriptor old_inputs_;
  int inputs_;
  double seconds_per_call_;
  double tolerance_;
  compare::Heats old_heats_;
  compare::Heats new_heats_;
};

}  // namespace

void time_against(RerunContext& context, const CellResult& cell, Reference& reference) {
  const Profile now = profile_of(cell.record, cell.measures);
  const Changes changes = changes_between(reference.profile, now);
  if (!changes.time_compares || !now.seconds_per_call) return;
  // Both builds start at a trace's beginning, and so replay the same part of it.
  if (!cell.record.workload.traits.ages_differ_because.empty() && !cell.record.workload.makes_laps()) {
    reference.not_rerun_because = cell.record.workload.traits.ages_differ_because;
    return;
  }
  try {
    reference.rerun = OldAgainstNew(context, cell, now, reference, changes.same_inputs).settle();
  } catch (const Error& error) {
    reference.not_rerun_because = error.what();
    reference.rerun_has_failed = true;
  }
}

}  // namespace heapsoak::gate
